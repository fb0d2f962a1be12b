"""What the hook leaves for `moodloop doctor`. A file's time of change says when; its one line says what."""

import os

from moodloop_hook import paths


class HookError(Exception):
    """A failure whose message quotes nothing from the payload, and so may be stored."""


def last_event_file(home: str, host: str) -> str:
    return os.path.join(home, paths.LOGS, f"hook-{host}.seen")


def last_error_file(home: str) -> str:
    return os.path.join(home, paths.LOGS, "hook.error")


def note_event(host: str, kind: str) -> None:
    _note(last_event_file(paths.home(), host), kind)


def note_error(host: str, error: Exception) -> None:
    _note(last_error_file(paths.home()), f"{host}: {_describe(error)}")


def _describe(error: Exception) -> str:
    if isinstance(error, HookError | OSError):
        return str(error)
    place, frame = "", error.__traceback__
    while frame:  # the message might quote a prompt, so the place has to do
        place = f" in {os.path.basename(frame.tb_frame.f_code.co_filename)}, line {frame.tb_lineno}"
        frame = frame.tb_next
    return type(error).__name__ + place


def _note(path: str, line: str) -> None:
    try:
        paths.write_private(path, line.encode(errors="replace") + b"\n")
        home = paths.home()
        if not all(os.path.exists(f"{home}/{folder}/.gitignore") for folder in (paths.CACHE, paths.LOGS)):
            paths.make_folder(f"{home}/{paths.CACHE}")  # the rest of this call would
            paths.keep_out_of_git(home)
    except OSError:
        pass  # there is nowhere left to say so
