"""How the client that called the hook was started, for what its payloads leave out."""

import os

from moodloop_hook import library
from moodloop_hook.trace import HookError


def client_process() -> tuple[list[str], bool]:
    """Its command line, and whether it is on a terminal. No words, and True, if the system does not tell."""
    describe = from_proc if os.path.isdir("/proc/self") else from_ps
    try:
        parent, words, on_terminal = describe(os.getppid())
        if words[1:2] in (["-c"], ["-lc"]) and words[0].endswith("sh"):  # the shell that runs the hook's command
            _, words, on_terminal = describe(parent)
    except (OSError, ValueError, HookError):
        return [], True
    return words, on_terminal


def from_proc(pid: int) -> tuple[int, list[str], bool]:
    with open(f"/proc/{pid}/stat", "rb") as status, open(f"/proc/{pid}/cmdline", "rb") as command:
        parent, words = status.read().rpartition(b")")[2].split()[1], os.fsdecode(command.read()).split("\0")[:-1]
    streams = (os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1))
    return int(parent), words, all(stream.startswith(("/dev/pts/", "/dev/tty", "/dev/console")) for stream in streams)


def from_ps(pid: int) -> tuple[int, list[str], bool]:
    """For macOS. It shows neither quoting nor pipes, only whether there is a controlling terminal."""
    output, _ = library.run(["/bin/ps", "-ww", "-o", "ppid=", "-o", "tty=", "-o", "args=", "-p", str(pid)], 2)
    parent, terminal, *words = os.fsdecode(output).split()
    return int(parent), words, not terminal.startswith("?")
