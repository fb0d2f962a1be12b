"""What is peculiar to Copilot CLI's log of events."""

import pytest

from moodloop.hosts.transcripts import inspect, read_turns
from moodloop.read.reader import Omissions
from moodloop_hook.hosts.copilot_cli import ANSWER_STAND_IN, COMMAND_STAND_IN
from support.transcripts import exchange, shell, write_transcript

HOST = "copilot-cli"


@pytest.fixture
def session(tmp_path):
    """One whose first turn is still running."""
    return write_transcript(tmp_path / "s1/events.jsonl", [exchange("Go.", reply=None)], HOST, session_id="s1")


def turns(session):
    return list(read_turns(session.path, HOST))


def typed(session):
    return [message.text for turn in turns(session) for message in turn.messages]


def test_each_run_of_a_session_says_whether_it_is_a_scripts(session):
    session.finish("Gone.")
    for session.headless, prompt in ((True, "From a script."), (True, "Again."), (False, "Mine.")):
        session.append(exchange(prompt))
    omissions = Omissions()
    whole = list(read_turns(session.path, HOST, omissions=omissions))

    assert [turn.headless for turn in whole] == [False, True, True, False]
    assert typed(session) == ["Go.", "Mine."]
    assert omissions.machine_written == {whole[1].id, whole[2].id}
    assert [turn.parent_id for turn in whole[1:]] == [turn.id for turn in whole[:-1]]
    for at, turn in enumerate(whole):
        assert list(read_turns(session.path, HOST, turn.bookmark)) == whole[at:]


def test_a_subagents_records_are_not_the_sessions(session):
    session.record("user.message", agent="a", content="No, count them.", source="agent-s1")
    session.record("system.message", agent="a", content="You are running in non-interactive mode")
    session.record("assistant.message", agent="a", content="Three.")
    session.record("abort", agent="a", reason="subagent_cancelled")
    (turn,) = turns(session)
    assert (typed(session), turn.reply, turn.complete, turn.headless) == (["Go."], "", False, False)


@pytest.mark.parametrize(
    ("shown", "sent", "words"),
    [
        ("Review: the cart", "The user has requested a code review. Additional instructions: the cart", "the cart"),
        ("Review: the cart", "Review: the cart", "Review: the cart"),
        ("Fleet deployed: fix both", "You are now in fleet mode. User request: fix both", "fix both"),
        ("No, my key is abc.", "As another hook has rewritten it.", "No, my key is abc."),
        ('no, look: <pasted_content file="/home/dev/paste-1.txt" lines="4001" />', "", "no, look:"),
    ],
)
def test_what_stands_in_for_a_command_or_a_long_paste_is_not_the_persons(session, shown, sent, words):
    session.prompt(shown, transformedContent=sent)
    assert typed(session) == ["Go.", words]


def test_only_what_the_person_typed_is_theirs(session):
    session.aside("no, the other page")
    session.call(
        "bash", {"command": "rm a"}, "The user rejected this tool call. User feedback: keep it", error="denied"
    )
    form = {"properties": {"a": {"enum": ["Use npm"]}, "b": {"type": "string"}}}
    response = {"content": {"a": "Use npm", "b": "never on main"}, "requestedSchema": form}
    session.record("human_response.recorded", actor="human_response", response=response)
    session.record("human_response.recorded", actor="host_automation", response={"content": {"a": "whatever"}})
    session.finish("Done.")
    session.record("hook.end", hookType="agentStop", output={"decision": "block", "reason": "No, lint first."})
    session.prompt("No, lint first.", delivery="queued")
    session.prompt("", isAutopilotContinuation=True)
    session.finish("Linted.")
    session.record("user.message", content="/mood rate 2", transformedContent=COMMAND_STAND_IN)
    session.record("assistant.message", content=ANSWER_STAND_IN)
    session.prompt("[Scheduled prompt #1]\nThat is wrong.", source="schedule-1")
    session.finish("Checked.")
    session.prompt("Now the footer.", delivery="queued")

    assert typed(session) == ["Go.", "no, the other page", "keep it", "never on main", "Now the footer."]
    assert [turn.reply for turn in turns(session)] == ["Linted.", "Checked.", ""]
    assert turns(session)[0].steps[0].rejected


@pytest.mark.parametrize("repeated", ["", "collected 3\n"])
def test_a_slow_command_gets_its_result_when_it_is_read(session, repeated):
    session.call("bash", {"command": "pytest"}, "collected 3\n<command with shellId: 4 is still running after 30 s>")
    assert [(step.output.strip(), step.ok) for step in turns(session)[0].steps] == [("collected 3", None)]
    session.record("system.notification", kind={"type": "shell_completed", "shellId": "4", "exitCode": 1})
    assert turns(session)[0].steps[0].ok is False
    session.call("read_bash", {"shellId": "4"}, f"{repeated}1 failed\n<shellId: 4 completed with exit code 1>")
    (step,) = turns(session)[0].steps
    assert (step.output.split(), step.ok) == (["collected", "3", "1", "failed"], False)


def test_the_edits_of_each_family_of_models(session):
    session.call("apply_patch", "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch\n", "Modified")
    session.call("str_replace_editor", {"command": "create", "path": "b.py", "file_text": "z"}, "Created")
    session.call("edit", {"path": "c.py", "old_str": "q", "new_str": "r"}, "No match found", error="failure")
    assert [(step.tool, step.path, step.old, step.new, step.ok, step.happened) for step in turns(session)[0].steps] == [
        ("edit", "a.py", "x", "y", True, True),
        ("write", "b.py", "", "z", True, True),
        ("edit", "c.py", "q", "r", False, True),
    ]


def test_escape_at_the_question_refuses_the_call(session):
    request = {"toolCallId": "c", "name": "bash", "arguments": {"command": "git push"}}
    session.record("assistant.message", content="", toolRequests=[request])
    session.record("abort", reason="user_initiated")
    session.record("permission.completed", toolCallId="c", result={"kind": "cancelled"})
    (turn,) = turns(session)
    assert turn.interrupted and turn.steps[0].rejected


def test_a_turn_ends_with_its_last_chunk_or_with_autopilots_summary(session):
    session.record("assistant.message", content="Thinking.", chunkIndex=0, chunkCount=2)
    assert not turns(session)[0].complete
    session.call("task_complete", {"summary": "All done."}, "All done.")
    session.record("session.task_complete", summary="All done.")
    session.record("abort", reason="user_abort")  # of something that ran on in the background
    (turn,) = turns(session)
    assert turn.reply.endswith("All done.")
    assert (turn.complete, turn.interrupted, turn.steps) == (True, False, [])


def test_the_folder_follows_the_session(session):
    session.finish("Gone.")
    session.record("session.context_changed", cwd="/home/dev/blog")
    session.append(exchange("Here.", shell("ls")))
    assert [turn.cwd for turn in turns(session)] == ["/home/dev/shop", "/home/dev/blog"]


def test_a_file_that_has_lost_its_first_line_is_known_by_its_folder(session):
    session.path.write_text(session.path.read_text().partition("\n")[2])
    assert inspect(session.path).session_id == turns(session)[0].session_id == "s1"
