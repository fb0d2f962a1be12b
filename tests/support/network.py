"""Cuts a test off from every network but its own loopback, where the system allows that."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
from pathlib import Path

from support.sandbox import wait_until

_CLONE_NEWNET = 0x40000000
_OWN_NAMESPACE = "/proc/thread-self/ns/net"
_IP = shutil.which("ip", path=f"{os.defpath}:/usr/sbin:/sbin")


@contextlib.contextmanager
def loopback_only():
    """Move this thread, and so the threads and processes it starts, into a new network namespace.

    Whatever is still running there at the end was started by the test, and is ended.
    Without the right to make a namespace, the test runs on the machine's own loopback.
    """
    if not (_IP and os.path.exists(_OWN_NAMESPACE)):
        yield
        return
    libc = ctypes.CDLL(None)
    with open(_OWN_NAMESPACE) as outside:
        if libc.unshare(_CLONE_NEWNET) != 0:
            yield
            return
        # Held open, since the kernel gives the number of a namespace that has gone to the next new one.
        with open(_OWN_NAMESPACE) as inside:
            try:
                subprocess.run([_IP, "link", "set", "lo", "up"], check=True)
                yield
            finally:
                assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0
                wait_until(lambda: not _end_processes_in(os.fstat(inside.fileno())), "the test's processes to end")


def _end_processes_in(namespace):
    """Returns whether there were any."""
    found = False
    for link in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.path.samestat((link / "ns/net").stat(), namespace):
                os.kill(int(link.name), signal.SIGKILL)
                found = True
    return found
