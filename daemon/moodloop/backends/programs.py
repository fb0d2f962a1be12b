"""Finds a program, also for a service with no PATH, and runs it as a model in a group that never outlives the call."""

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from moodloop.backends.contract import ModelError
from moodloop.hosts import HOSTS
from moodloop.read.values import json_object
from moodloop.store.config import ModelSettings
from moodloop.text.decoding import decode
from moodloop.text.redact import redacted_ends
from moodloop_hook.paths import CHILD_VARIABLE

MAX_OUTPUT_BYTES = 2 * 1024 * 1024

_POLL_SECONDS = 0.02
_SESSION_VARIABLES = [name for host in HOSTS.values() for name in host.session_variables]
_UNDER_HOME = (
    ".local/bin",
    *(folder for host in HOSTS.values() for folder in host.program_folders),
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    ".local/share/pnpm",
    "Library/pnpm",
    ".nvm/versions/node/*/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    ".local/share/mise/shims",
    ".asdf/shims",
    "bin",
)
_SYSTEM_WIDE = ("/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/usr/bin")


@dataclass(frozen=True)
class ProgramResult:
    program: str
    status: int
    stdout: str
    stderr: str

    def answer(self) -> str:
        """What it printed. Raises ModelError if it failed."""
        if self.status == 0:
            return self.stdout
        how = f"exited with status {self.status}" if self.status > 0 else f"was ended by signal {-self.status}"
        # Some clients echo the prompt to stderr, and that must not reach our logs. The cause comes last.
        cause = redacted_ends((self.stderr.strip() or self.stdout.strip()).rpartition("\n")[2], 300)
        raise ModelError(f"{self.program} {how}" + (f": {cause}" if cause else ""))


def command_line(settings: ModelSettings) -> list[str]:
    """The configured command, or else the backend's client, with the program's full path."""
    program, *arguments = settings.command or (HOSTS[settings.backend].program,)
    expanded = os.path.expanduser(program)
    if not (path := shutil.which(expanded) or shutil.which(expanded, path=os.pathsep.join(_usual_folders()))):
        raise ModelError(f"cannot find a program `{program}` to run; give its full path as `command` in config.toml")
    return [os.path.abspath(path), *arguments]


async def run_child(command: Sequence[str], stdin: str, variables: Mapping[str, str] | None = None) -> ProgramResult:
    """Runs the command to its end in an empty folder, with `variables` laid over our environment.

    Nameless files stand in for pipes, which a grandchild could hold open long after the answer is complete.
    """
    program = os.path.basename(command[0])
    try:
        with (
            tempfile.TemporaryDirectory(prefix="moodloop-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as question,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            question.write(stdin.encode())
            question.seek(0)
            with _started(command, folder, variables or {}, (question, out, err)) as child:
                while child.poll() is None and max(_size(out), _size(err)) <= MAX_OUTPUT_BYTES:
                    await asyncio.sleep(_POLL_SECONDS)
            if max(_size(out), _size(err)) > MAX_OUTPUT_BYTES:
                raise ModelError(f"{program} printed more than {MAX_OUTPUT_BYTES // 1024**2} MB")
            return ProgramResult(program, child.returncode, _text(out), _text(err))
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot run {program}: {getattr(error, 'strerror', None) or error}") from error


def read_object(path: Path) -> dict[str, Any]:
    """The object in a client's JSON file. One that is missing or broken is empty, as it is to the client."""
    try:
        return json_object(decode(path.read_bytes(), errors="replace"))
    except OSError:
        return {}


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder for one call's settings, which may hold a key and so stay off the command line."""
    try:
        with tempfile.TemporaryDirectory(prefix="moodloop-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise ModelError(f"cannot write the client's settings for the call: {error.strerror or error}") from error


def _usual_folders() -> list[str]:
    """Where installers put programs. Of several Node versions, the one installed last comes first."""
    folders = []
    for pattern in _UNDER_HOME:
        folders += sorted(filter(Path.is_dir, Path.home().glob(pattern)), key=os.path.getmtime, reverse=True)
    return [*map(str, folders), *_SYSTEM_WIDE]


def _search_path(program: str) -> str:
    """A PATH on which the program finds its interpreter, which for a Node script is often right beside it."""
    inherited = os.get_exec_path()
    beside = [] if os.path.dirname(program) in inherited else [os.path.dirname(program)]
    return os.pathsep.join(dict.fromkeys([*beside, *inherited, *_usual_folders()]))


@contextmanager
def _started(
    command: Sequence[str], folder: str, variables: Mapping[str, str], streams: Sequence[IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    stdin, stdout, stderr = streams
    environment = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    environment |= {**variables, CHILD_VARIABLE: "1", "PWD": folder, "PATH": _search_path(command[0])}
    # The group's leader only waits for our end of a pipe to close, so the group ends even if we are killed.
    leader_command = ["/bin/sh", "-c", "trap '' HUP TERM; read _; kill -s KILL 0"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(leader_command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as leader:
        child = subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=environment, process_group=leader.pid
        )
        try:
            yield child
        finally:
            # The child may have made a group of its own, as `timeout` does. Once reaped, its id is not ours.
            for group in (leader.pid, child.pid) if child.returncode is None else (leader.pid,):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, signal.SIGKILL)
            child.kill()
            child.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return decode(file.read(), errors="replace")
