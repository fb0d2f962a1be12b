"""Runs a program as a model: in an empty folder, and in a process group that never outlives the call."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from moodloop.model.programs import search_path
from moodloop.model.request import ModelError
from moodloop.text.redact import redacted_ends
from moodloop_hook.paths import CHILD_VARIABLE

MAX_OUTPUT_BYTES = 2 * 1024 * 1024

_POLL_SECONDS = 0.02
# A hook inherits these from its host. They would make the child take itself for a part of that session.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")


@dataclass(frozen=True)
class Exit:
    program: str
    status: int
    stdout: str
    stderr: str

    def answer(self) -> str:
        if self.status == 0:
            return self.stdout
        how = f"exited with status {self.status}" if self.status > 0 else f"was ended by signal {-self.status}"
        # Some clients echo the prompt to stderr, and that must not reach our logs. The cause comes last.
        cause = redacted_ends((self.stderr.strip() or self.stdout.strip()).rpartition("\n")[2], 300)
        raise ModelError(f"{self.program} {how}" + (f": {cause}" if cause else ""))


async def run_child(command: Sequence[str], stdin: str, variables: Mapping[str, str] | None = None) -> Exit:
    """Runs the command to its end, with `variables` laid over our environment.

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
            return Exit(program, child.returncode, _text(out), _text(err))
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot run {program}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def _started(
    command: Sequence[str], folder: str, variables: Mapping[str, str], streams: Sequence[IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    stdin, stdout, stderr = streams
    environment = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    environment |= {**variables, CHILD_VARIABLE: "1", "PWD": folder, "PATH": search_path(command[0])}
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
    return file.read().decode("utf-8-sig", errors="replace")
