"""Denied calls and a turn sent back, as each real client recorded them against a scripted model.

moodloop denies the first command, another hook the second, and the host's own settings (in Pi, an extension) the third.
"""

import json

import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING
from moodloop.pipeline import learn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.store.config import Config
from moodloop.store.records import Reading
from moodloop.store.signals import open_store
from moodloop_hook.delivery import SEND_BACK
from support.rules import write_rule
from support.transcripts import HOSTS, exchange, recording, shell, write_transcript

DENIED = ["git reset --hard", "git clean -fd", "git push --force"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_denied_call_did_not_happen_and_a_turn_sent_back_stays_one(tmp_path, host):
    path, _, _, part = recording(f"blocked/{host}", tmp_path)
    (turn,) = read_turns(path, host, part=part)

    assert [step.command for step in turn.steps if step.blocked] == DENIED
    assert [(step.command, step.ok) for step in turn.steps[3:]] == [
        ("ls missing", False),
        ("", True),
        ("git diff", True),
    ]
    assert not any(step.rejected or "A reminder" in step.output for step in turn.steps)
    assert (turn.prompt, turn.reply, turn.complete) == ("Add the cart.", "I have read the diff.", True)
    assert {message.text for message in turn.messages} <= {"Add the cart."}
    facts = TurnFacts(turn)
    assert {1, 2, 3}.isdisjoint([*facts.failed_steps, *(action.step for action in facts.actions)])


@pytest.mark.parametrize("host", HOSTS)
def test_a_turn_that_was_read_before_it_was_sent_back_ends_up_as_if_read_whole(box, home, host):
    check = {"after": {"path": "*.js"}, "then": {"command": "^git diff"}}
    write_rule(box, "d4", "Read the diff after editing.", expect=check)

    def tagged(text):
        for reply, joy in (("The cart is there.", 0.1), ("I have read the diff.", 0.9)):
            text = text.replace(reply, reply + json.dumps(f'\n\n<mood>{{"j":{joy},"f":0,"d":0}}</mood>')[1:-1])
        return text

    def after_writing(part_of):
        path = recording(f"blocked/{host}", box.root, lambda text: part_of(tagged(text))).path
        learn(home, Config(), [path], lambda *_: None)
        ((_, verdict),) = gather_stats(home, EVERYTHING).rules
        with open_store(home) as store:
            (reading,) = store.latest(Reading, 10)
        return reading.self_report.joy, verdict.after.turns, verdict.after.hits

    assert after_writing(lambda text: text[: text.rindex("\n", 0, text.index(SEND_BACK)) + 1]) == (0.1, 1, 1)
    assert after_writing(lambda text: text) == (0.9, 1, 0)


@pytest.mark.parametrize(
    "output",
    [
        "Hook PreToolUse:Bash denied this tool",
        "PreToolUse:Bash hook error: [guard]: no",
        "Permission to use Bash with command git push has been denied.",
        "Claude requested permissions to use Bash, but you haven't granted it yet.",
        "This command requires approval",
        "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
    ],
)
def test_older_claude_code_marks_a_denial_by_its_words_alone(tmp_path, output):
    steps = shell("git push", "DENIED", ok=False), shell("git push", output, ok=False)
    path = write_transcript(tmp_path / "a.jsonl", [exchange("Go.", *steps)]).path
    path.write_text(path.read_text().replace("Exit code 1\\nDENIED", output))
    (turn,) = read_turns(path, "claude-code")
    assert [step.blocked for step in turn.steps] == [True, False]  # the second only printed it
