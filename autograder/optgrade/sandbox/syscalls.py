"""The system calls that student code may make. Every other one fails."""

import errno
import fcntl
import os
import termios
from typing import Any

ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate
    stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise mbind membarrier
    futex set_robust_list set_tid_address rseq sched_yield exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack alarm setitimer getitimer pause
    poll ppoll select pselect6 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid gettid getppid getuid geteuid getgid getegid getrusage getrlimit getrandom getcpu uname sysinfo
"""
CLONE_THREAD = 0x10000
NAMELESS = 0o20000000  # the bit of O_TMPFILE, which some builds of Python do not know
ALL_BITS = 0xFFFFFFFF


def build_filter() -> Any:
    import pyseccomp as seccomp  # Linux only

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: tuple[int, int, int]) -> None:
        """Each condition is an argument's position, a mask, and what the masked argument must be."""
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            tests = [seccomp.Arg(position, seccomp.MASKED_EQ, mask, value) for position, mask, value in conditions]
            rules.add_rule(seccomp.ALLOW, name, *tests)

    for name in ALLOWED.split():
        allow(name)
    allow("clone", (0, CLONE_THREAD, CLONE_THREAD))  # threads, but no processes
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # its flags cannot be seen; libc falls back on clone
    allow("prlimit64", (0, ALL_BITS, 0), (2, 2**64 - 1, 0))  # to read its own limits
    # A file that never has a name would not date the scratch folder. Refused that, `tempfile` makes one that has.
    for name, flags in [("open", 1), ("openat", 2)]:
        # Early Landlock lets O_TRUNC empty a file that is opened only for reading.
        allow(name, (flags, NAMELESS | os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, (flags, NAMELESS | os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    # Not F_SETOWN, which has signals sent to any process, nor the locks, which could block the grader.
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", (1, ALL_BITS, command))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", (1, ALL_BITS, request))
    return rules
