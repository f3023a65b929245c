"""The versions of Python and of installed libraries."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    """Python's, and those of the libraries that are installed."""
    versions = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in libraries:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = _version(name)
    return versions


@cache
def _version(library: str) -> str:
    """Slow to read. A process keeps the library that it has imported, whatever is installed later."""
    return metadata.version(library)
