"""Other processes: the library, for the rare work that prepared files do not cover, and the client that called us."""

import os
import sys

from moodloop_hook import paths
from moodloop_hook.trace import HookError


def library_command(module: str, *arguments: str) -> list[str]:
    # -E and -P keep the project's PYTHONPATH and its folder, which may hold any code at all, out of our imports.
    return [sys.executable, "-E", "-P", "-X", "utf8", "-m", module, *arguments]


def environment(**more: str) -> dict[str, str]:
    return {**os.environ, "MOODLOOP_HOME": paths.home(), **more}


def run(command: list[str], seconds: float, cwd: str = "/", **variables: str) -> tuple[bytes, bytes]:
    """Returns its standard output and its standard error."""
    import subprocess

    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=cwd if os.path.isdir(cwd) else "/",
            env=environment(**variables),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise HookError(f"no answer within {seconds:.0f} seconds") from None
    return done.stdout, done.stderr


def client_process() -> tuple[list[str], bool]:
    """The client's command line, and whether it is on a terminal. No words, and True, if the system does not tell."""
    describe = from_proc if os.path.isdir("/proc/self") else from_ps
    try:
        parent, words, on_terminal = describe(os.getppid())
        if {"-c", "-lc"}.intersection(words[1:4]) and words[0].endswith("sh"):  # the shell that runs the hook's command
            _, words, on_terminal = describe(parent)
    except (OSError, ValueError, HookError):
        return [], True
    return words, on_terminal


def variables_at_start(pid: str) -> set[str]:
    """The names of the variables that were set when a process was started. None, if the system does not tell."""
    if not pid.isdecimal():
        return set()
    try:
        if os.path.isdir("/proc/self"):
            with open(f"/proc/{pid}/environ", "rb") as file:
                settings = file.read().split(b"\0")
        else:
            settings = run(["/bin/ps", "-Eww", "-o", "command=", "-p", pid], 2)[0].split()
    except (OSError, HookError):
        return set()
    return {os.fsdecode(name) for name, _, value in (each.partition(b"=") for each in settings) if value}


def from_proc(pid: int) -> tuple[int, list[str], bool]:
    """A process's parent, its command line, and whether it is on a terminal."""
    with open(f"/proc/{pid}/stat", "rb") as status, open(f"/proc/{pid}/cmdline", "rb") as command:
        parent, words = status.read().rpartition(b")")[2].split()[1], os.fsdecode(command.read()).split("\0")[:-1]
    streams = (os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1))
    return int(parent), words, all(stream.startswith(("/dev/pts/", "/dev/tty", "/dev/console")) for stream in streams)


def from_ps(pid: int) -> tuple[int, list[str], bool]:
    """The same, for macOS. `ps` shows neither quoting nor pipes, only whether there is a controlling terminal."""
    output, _ = run(["/bin/ps", "-ww", "-o", "ppid=", "-o", "tty=", "-o", "args=", "-p", str(pid)], 2)
    parent, terminal, *words = os.fsdecode(output).split()
    return int(parent), words, not terminal.startswith("?")
