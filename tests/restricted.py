"""Runs a command as on another kind of machine: `restricted.py [user] [no-landlock] [no-seccomp] -- COMMAND`."""

import ctypes
import errno
import os
import sys

import pyseccomp as seccomp

USER = 54321
LANDLOCK_CALLS = (444, 445, 446)
PR_SET_SECCOMP, PR_SET_SECUREBITS, PR_CAP_AMBIENT = 22, 28, 47
NO_SETUID_FIXUP, RAISE, CAP_DAC_READ_SEARCH = 4, 2, 2


def become_ordinary_user():
    """One who may still read anything: Python may be in root's home, and the sandbox gets no help from modes."""
    libc = ctypes.CDLL(None)
    assert libc.prctl(PR_SET_SECUREBITS, NO_SETUID_FIXUP, 0, 0, 0) == 0
    os.setgroups([])
    os.setresgid(USER, USER, USER)
    os.setresuid(USER, USER, USER)
    read = 1 << CAP_DAC_READ_SEARCH
    assert libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(read, read, read)) == 0
    assert libc.prctl(PR_CAP_AMBIENT, RAISE, CAP_DAC_READ_SEARCH, 0, 0) == 0


if __name__ == "__main__":
    split = sys.argv.index("--")
    options, command = sys.argv[1:split], sys.argv[split + 1 :]
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for call in LANDLOCK_CALLS if "no-landlock" in options else ():
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), call)
    if "no-seccomp" in options:
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "seccomp")
        rules.add_rule(seccomp.ERRNO(errno.EINVAL), "prctl", seccomp.Arg(0, seccomp.EQ, PR_SET_SECCOMP))
    if "user" in options and os.geteuid() == 0:
        become_ordinary_user()
    rules.load()
    os.execv(command[0], command)
