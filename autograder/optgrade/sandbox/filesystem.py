"""Two ways to hide all files but Python's: Landlock, or, for root on a kernel without it, a jail."""

import ctypes
import importlib
import os
import pkgutil
import shutil
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

SYSTEM = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/dev/urandom"]
NOT_FOR_IMPORT = {".js", ".map", ".css", ".html", ".pyi", ".h", ".hpp", ".a", ".c", ".pyx", ".po", ".mo", ".ts"}
NOT_FOR_IMPORT |= {"tests", "test", "site-packages", "node", "node_modules"}
NOBODY = 65534
CAP_DAC_READ_SEARCH = 1 << 2
libc = ctypes.CDLL(None, use_errno=True)


def without(roots: Sequence[Path], secrets: Sequence[Path]) -> Iterator[Path]:
    """Paths that cover the roots but no secret: a root that holds one is replaced by its other parts."""
    for root in roots:
        if root in secrets or not root.exists():
            continue
        if any(root in secret.parents for secret in secrets):
            yield from without([child for child in root.iterdir() if not child.is_symlink()], secrets)
        else:
            yield root


def landlock(home: Path, libraries: Sequence[Path], secrets: Sequence[Path]) -> Callable[[], None]:
    """Returns the step that confines a forked process."""
    from py_landlock import AccessFs, Landlock

    system = [Path(path).resolve() for path in (*SYSTEM, f"{sys.base_prefix}/lib")]
    # Some kernels claim scopes and then refuse them. The system call filter stops signals and sockets anyway.
    rules = Landlock(strict=False).allow_all_scope().allow_read_write(home / "scratch")
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)
    rules.add_path_rule(*libraries, access=AccessFs.READ_DIR)
    for path in without([home / "given", *dict.fromkeys([*libraries, *system])], secrets):
        rules.add_path_rule(path, access=AccessFs.READ_FILE | (AccessFs.READ_DIR if path.is_dir() else AccessFs(0)))

    def confine() -> None:
        rules.apply()
        _drop_capabilities()

    return confine


def _drop_capabilities() -> None:
    """Root keeps only the right to read what Landlock allows, as Python may belong to someone else."""
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[0] & CAP_DAC_READ_SEARCH
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capset failed")


def jail(home: Path, libraries: Sequence[Path], secrets: Sequence[Path]) -> Callable[[], None]:
    """Mirrors Python under `home`, which becomes the root of an unprivileged user's world.

    No mode outside is changed, and it does not matter if Python lives in a folder that only root may enter.
    """
    _load_system_libraries()
    os.umask(0o022)
    for path in without(libraries, secrets):
        _mirror(path, home / path.relative_to("/"))
    for entry in map(Path, sys.path):  # such as lib64, where it links to lib
        if entry.resolve() in libraries and not (alias := home / entry.relative_to("/")).exists():
            alias.parent.mkdir(parents=True, exist_ok=True)
            alias.symlink_to(entry.resolve())
    (home / "dev").mkdir(exist_ok=True)
    with suppress(OSError):
        os.mknod(home / "dev/null", stat.S_IFCHR, os.makedev(1, 3))
        (home / "dev/null").chmod(0o666)
    os.chown(home / "scratch", NOBODY, NOBODY)

    def confine() -> None:
        os.chroot(home)
        os.chdir("/scratch")
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)

    return confine


def _load_system_libraries() -> None:
    """The jail has none of them, so those that Python's modules and wheels link to are loaded beforehand."""
    for name in ("libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1", "libstdc++.so.6", "libz.so.1"):
        with suppress(OSError):
            ctypes.CDLL(name)
    folders = [entry for entry in sys.path if entry.endswith("lib-dynload")] or [sysconfig.get_path("platstdlib")]
    for module in pkgutil.iter_modules(folders):
        if "test" not in module.name and module.name not in ("readline", "_tkinter", "this", "antigravity"):
            with suppress(ImportError):
                importlib.import_module(module.name)


def _mirror(source: Path, target: Path) -> None:
    if not source.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        _place(str(source), str(target))
    for folder, subfolders, files in os.walk(source):
        subfolders[:] = set(subfolders) - NOT_FOR_IMPORT
        copy = target / Path(folder).relative_to(source)
        copy.mkdir(parents=True, exist_ok=True)
        for name in files:
            if name not in NOT_FOR_IMPORT and name[name.rfind(".") :] not in NOT_FOR_IMPORT:
                _place(f"{folder}/{name}", f"{copy}/{name}")


def _place(source: str, target: str) -> None:
    """A hard link costs nothing, but shares the file's mode: that must let others read it and not write it."""
    with suppress(FileNotFoundError, FileExistsError, shutil.SameFileError):
        mode = os.lstat(source).st_mode
        if stat.S_ISREG(mode) and mode & 0o006 == 0o004:
            try:
                return os.link(source, target)
            except OSError as error:  # on another file system, copy
                if isinstance(error, FileExistsError):
                    raise
        shutil.copy2(source, target)
        Path(target).chmod(0o755)
    return None
