"""How often the real Claude Code runs the person's own status line."""

import time

import pytest

from support.clients import running
from support.sandbox import wait_until

pytestmark = pytest.mark.clients

OWN = 'cat >/dev/null; echo run >> "$HOME/runs"; echo "my line $(wc -l < "$HOME/runs" | tr -d " ")"'


def test_it_runs_at_the_start_and_after_a_reply_and_the_footer_still_appears(box):
    with running("claude-code", box) as client:
        client.write(".claude/settings.json", {"statusLine": {"type": "command", "command": OWN}})
        box.run("install", "claude-code", "--yes")
        with client.terminal() as terminal:
            terminal.wait_for("my line 1")
            client.server.script('Hello.\n\n<mood>{"j":0.5,"f":0.1,"d":0.0}</mood>')
            client.say(terminal, "Say hello.")
            wait_until(lambda: "✓" in terminal.screen().partition("my line 2")[2], terminal.screen)
            time.sleep(3)  # in which a timer would have run it again
            assert (box.home / "runs").read_text().count("run") == 2
