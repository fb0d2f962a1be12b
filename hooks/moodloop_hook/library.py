"""Runs the library, in a process of its own, for the rare work that the hook cannot do from prepared files."""

import os
import sys

from moodloop_hook import paths
from moodloop_hook.trace import HookError


def command_line(module: str, *arguments: str) -> list[str]:
    """-E and -P keep the project's PYTHONPATH and its folder, which may hold any code at all, out of our imports."""
    return [sys.executable, "-E", "-P", "-X", "utf8", "-m", module, *arguments]


def environment(**more: str) -> dict[str, str]:
    return {**os.environ, "MOODLOOP_HOME": paths.home(), **more}


def run(command: list[str], seconds: float, cwd: str = "/", **variables: str) -> tuple[bytes, bytes]:
    """Its standard output and its standard error."""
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
