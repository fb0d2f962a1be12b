"""A long `learn` in a terminal names what it has found before it is done."""

import shutil
import sys

from support.sandbox import BIN
from support.scripted_command import ScriptedCommand
from support.stories import honest, session, snapshot, troubled_history
from support.terminal import Terminal, needs_terminal

# The real program, to which every history is long and every transcript a batch.
AS_IF_LONG = """
from moodloop.capture import pool
from moodloop.cli import early, main
pool._BATCH_FILES, early._FIRST_LOOK_BYTES, early._WORTH_A_LOOK_BYTES = 1, 1, 0
main()
"""
LEARN = [sys.executable, "-c", AS_IF_LONG, "learn", "--no-model"]


def long_history(box):
    troubled_history(box)
    for number in range(20):
        session(box, f"later{number}", honest(), day=2)


def words_of(box, command):
    with Terminal(command, box.env, box.project) as terminal:
        terminal.wait_for("[exit 0]")
        return terminal.words()


@needs_terminal
def test_proposals_are_named_while_reading_and_what_is_stored_is_the_same(box):
    long_history(box)
    assert "Found so far" not in box.run(*LEARN[1:], program="python").stdout
    piped = snapshot(box.state)
    shutil.rmtree(box.state)
    words = words_of(box, LEARN)
    assert words.index("Found so far: Use pnpm") < words.index("100%") < words.index("Read 22 sessions")
    assert words.count("Found so far: Use pnpm") == 1
    assert snapshot(box.state) == piped


@needs_terminal
def test_what_was_rejected_is_not_named_again(box):
    long_history(box)
    box.run("learn")
    for proposal in box.json("list"):
        box.run("reject", proposal["id"])
    shutil.rmtree(box.state / "cache")
    assert "Found so far" not in words_of(box, LEARN)


@needs_terminal
def test_what_was_found_without_a_model_is_named_before_it_answers(box):
    troubled_history(box)
    ScriptedCommand(box, "import time; time.sleep(60)").turn_on()
    with Terminal([BIN / "moodloop", "learn"], box.env, box.project) as terminal:
        assert "Read 2 sessions" not in terminal.wait_for("Found without a model: Use pnpm")
        terminal.tmux("send-keys", "C-c")
