"""The program that hosts call. It imports only the standard library, and as little of that as it can.

People wait for every call, and `json`, `re`, `typing` and `subprocess` each cost about as much as starting Python.
So they are imported where they are needed, if at all.
"""

import os
import sys

from moodloop_hook.paths import CHILD_VARIABLE


def main() -> None:
    """Runs `moodloop-hook HOST`. It always succeeds, because hosts take some failures as an order to block."""
    if len(sys.argv) != 2 or sys.argv[1].startswith("-") or os.isatty(0):
        _print_usage()
        return
    if sys.platform == "win32":  # it has neither flock nor fork
        print("moodloop does not run on native Windows. It does in WSL.", file=sys.stderr)
        return
    try:
        _answer(sys.argv[1], sys.stdin.buffer.read() if sys.stdin else b"")
    except Exception as error:
        from moodloop_hook.hosts import MODULES
        from moodloop_hook.trace import note_error

        note_error(sys.argv[1], error)
        if sys.argv[1] not in MODULES:
            _print_usage()
    finally:
        os._exit(0)  # nothing is left to flush, and Python's tidying up would be a tenth of the call


def _answer(host: str, payload: bytes) -> None:
    if os.environ.get(CHILD_VARIABLE) or _is_plain_display(payload):
        return
    import gc

    gc.disable()
    from moodloop_hook.respond import respond

    output = respond(host, payload).encode(errors="replace")
    while output:
        output = output[os.write(1, output) :]


def _is_plain_display(payload: bytes) -> bool:
    """Whether this is streamed text with no tag. It comes every few lines, too often to load the adapter and ask."""
    return b'"delta"' in payload and b'"MessageDisplay"' in payload and b"mood" not in payload


def _print_usage() -> None:
    from moodloop_hook.hosts import MODULES

    print(f"Usage: moodloop-hook {'|'.join(MODULES)} < PAYLOAD", file=sys.stderr)
    print("Coding agents run this program. To connect yours, run: moodloop install", file=sys.stderr, flush=True)
