"""The versions of Python and of installed libraries."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    """Python's, and those of the libraries that are installed."""
    versions = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in libraries:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
