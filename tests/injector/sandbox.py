"""Confines the calling Python process, as containers and hardened services do."""
import ctypes
import os
import platform
import struct

KILL, REFUSE, ALLOW = 0x80000000, 0x50001, 0x7FFF0000  # REFUSE gives EPERM.
SECCOMP, PROCESS_VM_READV, PREAD = {"x86_64": (317, 310, 17), "aarch64": (277, 270, 67)}[platform.machine()]
libc = ctypes.CDLL(None)


def prctl(option, value):
    assert libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))) == 0


def forbid(call, action, size=None):
    """For all threads. With `size`, only where that is the call's third argument."""
    load, equals, give = 0x20, 0x15, 0x06
    third = [(load, 0, 0, 32), (equals, 0, 1, size)] if size else []
    steps = [(load, 0, 0, 0), (equals, 0, len(third) + 1, call), *third, (give, 0, 0, action), (give, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    assert libc.syscall(*map(ctypes.c_long, (SECCOMP, 1, 1)), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def hide_own_proc():
    """The private files under /proc/self then belong to root, and this process is someone else."""
    for library in ("libcuda.so.1", "libcupti.so.13"):
        ctypes.CDLL(library)
    if os.getuid() == 0:
        os.chmod(".", 0o777)
        os.setuid(65534)
    prctl(4, 0)  # PR_SET_DUMPABLE
