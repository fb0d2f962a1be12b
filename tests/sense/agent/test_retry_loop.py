"""The loops that the example scripts cannot spell: edits that fail, and steps with no exit status."""

import pytest

from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import FINDINGS

NO_MATCH = "<tool_use_error>String to replace not found in file.</tool_use_error>"
READ = Step("read", path="cart.py", ok=True)
LOOP = ["repeated_failure", "retry_loop"]


def edit(output=NO_MATCH, old="total = price", path="cart.py", **more):
    return Step("edit", path=path, old=old, new=f"{old} + fee", output=output, ok=not output, **more)


def cues(steps):
    return [cue.name for cue in FINDINGS["retry_loop"].detect(TurnFacts(Turn(steps=steps)))]


def with_reads(*steps):
    return [one for step in steps for one in (step, READ)]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param(with_reads(edit(), edit(), edit()), LOOP, id="three tries"),
        pytest.param([edit(text="Again.")] * 3, LOOP, id="three tries in a row"),
        pytest.param(with_reads(edit(), edit("", "import decimal"), edit(), edit()), LOOP, id="another place goes in"),
        pytest.param(with_reads(edit(), edit(), edit(), edit("")), [], id="the fourth try goes in"),
        pytest.param(
            with_reads(*[edit()] * 4, edit("")),
            ["repeated_failure", "escaped_loop", "escaped_loop"],
            id="the fifth try goes in",
        ),
        pytest.param(with_reads(edit(), edit(), edit(""), edit()), [], id="it went in meanwhile"),
        pytest.param([edit()] * 3, LOOP, id="three tries without a word"),
        pytest.param([edit(old=f"{name} = price") for name in "abc"], [], id="three places of one call"),
        pytest.param(with_reads(*(edit(path=f"{name}.py") for name in "abc")), [], id="three files"),
        pytest.param(with_reads(*(edit(old=f"{name} = price") for name in "abc")), LOOP, id="three wordings"),
        pytest.param(with_reads(edit(), edit("File has not been read yet."), edit()), [], id="other reasons"),
        pytest.param(with_reads(*[edit(rejected=True)] * 3), [], id="the person refuses"),
        pytest.param(with_reads(*[edit("Requested permissions to write to cart.py")] * 3), [], id="no permission"),
    ],
)
def test_an_edit_that_is_turned_down(steps, expected):
    assert cues(steps) == expected


@pytest.mark.parametrize("command", ["python train.py", "./test_train.sh"])
@pytest.mark.parametrize(("keys", "expected"), [(["text"] * 3, LOOP), (["text", "label", "id"], [])])
def test_a_crash_counts_where_the_host_gives_no_exit_status(command, keys, expected):
    runs = [Step("shell", command=command, output=f"Loading\nKeyError: '{key}'") for key in keys]
    assert cues([step for run in runs for step in (edit(""), run)]) == expected


def test_a_command_that_the_person_refuses_is_no_failure():
    assert cues([Step("shell", command="npm install", output="Error: refused", ok=False, rejected=True)] * 3) == []
