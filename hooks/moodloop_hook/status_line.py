"""Lets Claude Code's status line show a turn's reading without a timer.

Claude Code draws the line once, 0.3 seconds after a reply, and not again when its Stop hooks return. A timer would
run the person's own command over and over, so that one drawing waits for the reading instead.
"""

import os
import time

from moodloop_hook.quick_json import read_object
from moodloop_hook.worker import INBOX, is_done_within

_PATIENCE_SECONDS = 3  # from the end of the turn, so that a worker that is stuck holds up no later drawing


def wait_for_reading(home: str, session_id: str) -> None:
    """Returns at once unless a turn of this session has just ended and is still being read."""
    inbox = os.path.join(home, INBOX)
    for name in os.listdir(inbox) if os.path.isdir(inbox) else ():
        sent, path = name.partition("-")[0], os.path.join(inbox, name)
        age = time.time() - int(sent) / 1e9 if sent.isdecimal() else -1
        nudge = read_object(path) if 0 <= age < _PATIENCE_SECONDS else {}
        if (nudge.get("session_id"), nudge.get("event")) == (session_id, "stop"):
            is_done_within(path, _PATIENCE_SECONDS - age)
