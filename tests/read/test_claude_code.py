from datetime import UTC, datetime

import pytest

from moodloop.hosts.transcripts import inspect, read_turns
from support.transcripts import edit, exchange, shell, write_transcript

REFUSED = "The user doesn't want to proceed with this tool use."


@pytest.fixture
def session(tmp_path):
    """In the middle of its first turn."""
    return write_transcript(tmp_path / "s.jsonl", [exchange("Go", reply=None)])


def turns(session):
    """Also checks that every bookmark gives the same."""
    found = list(read_turns(session.path, "claude-code"))
    for at, turn in enumerate(found):
        assert list(read_turns(session.path, "claude-code", turn.bookmark)) == found[at:]
    return found


def typed(session):
    return [message.text for turn in turns(session) for message in turn.messages]


def queue(session, operation, **fields):
    session.raw({"type": "queue-operation", "operation": operation, "timestamp": session.tick(), **fields})


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("wrong again, redo it", {"origin": {"kind": "task-notification"}}),
        ("wrong again, redo it", {"isMeta": True}),
        ("wrong again, redo it", {"isCompactSummary": True}),
        ("wrong again, redo it", {"isSidechain": True}),
        ("wrong again, redo it", {"rowSource": "local"}),
        ("<task-notification>wrong</task-notification>\nRead the output file", {}),
        ('<teammate-message teammate_id="a">wrong</teammate-message>', {}),
        ("<command-name>/model</command-name><command-args>other</command-args>", {}),
        ("<local-command-stdout>Set</local-command-stdout>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("<system-reminder>Never do that</system-reminder>", {}),
        ("This session is being continued from a previous conversation that ran out of context.", {}),
    ],
)
def test_what_no_person_typed_continues_the_turn(session, text, fields):
    session.finish("First.")
    session.user(text, **fields)
    session.finish("Second.")
    assert [(turn.prompt, turn.reply) for turn in turns(session)] == [("Go", "Second.")]
    assert typed(session) == ["Go"]


def test_a_custom_command_is_the_persons_only_if_it_has_arguments(session):
    command = "<command-message>ship</command-message>\n<command-name>/ship</command-name>"
    session.user(command)
    session.user(f"{command}\n<command-args>3</command-args>")
    session.user("Always ship with care.", isMeta=True)
    assert [turn.prompt for turn in turns(session)] == ["Go", "/ship", "/ship 3"]
    assert typed(session) == ["Go", "/ship 3"]


def test_a_plan_handed_over_starts_a_turn_but_is_not_the_persons(session):
    session.append(exchange("Implement the following plan:\n\nNever touch the schema."))
    assert (len(turns(session)), typed(session)) == (2, ["Go"])


def test_a_powershell_call_is_a_command(session):
    session.call("PowerShell", {"command": "& pytest"}, "Exit code 1\r\n1 failed", failed=True)
    assert [(step.tool, step.command, step.ok) for step in turns(session)[-1].steps] == [("shell", "& pytest", False)]


def test_the_agents_own_wake_up_call_is_no_prompt(session):
    session.record("system", subtype="scheduled_task_fire")
    session.user("Check the build again")
    session.finish("Green.")
    session.user("Thanks")
    assert typed(session) == ["Go", "Thanks"]


def test_text_typed_mid_turn_is_kept_once_with_its_place(session):
    session.step(shell("make"))
    queue(session, "enqueue", content="not on main")
    queue(session, "remove")
    session.aside("not on main")
    (turn,) = turns(session)
    assert [(message.text, message.after_steps) for message in turn.messages] == [("Go", None), ("not on main", 1)]


def test_older_versions_log_mid_turn_text_only_in_the_queue(session):
    for text, fate in [
        ("kept", "remove"),
        ("withdrawn", "popAll"),
        ('{"task_id":"b1"}', "remove"),
        ("next", "dequeue"),
    ]:
        queue(session, "enqueue", content=text)
        queue(session, fate)
    session.user("next")
    assert [[message.text for message in turn.messages] for turn in turns(session)] == [["Go", "kept"], ["next"]]


def test_a_queued_notice_from_a_program_is_not_the_persons(session):
    queue(session, "enqueue", content="wrong again")
    queue(session, "remove")
    session.record(
        "attachment", attachment={"type": "queued_command", "prompt": "wrong again", "origin": {"kind": "peer"}}
    )
    assert typed(session) == ["Go"]


@pytest.mark.parametrize(
    ("fields", "rejected"),
    [
        ({"toolDenialKind": "user-rejected", "toolDenialByPerson": True}, True),
        ({"toolDenialKind": "user-rejected", "toolCallEnded": "stopped_during_run"}, False),
        ({"toolDenialKind": "permission-rule"}, False),
        ({}, True),
    ],
)
def test_only_a_person_rejects_a_call(session, fields, rejected):
    session.call("Bash", {"command": "rm -r x"}, REFUSED, True, **fields)
    assert turns(session)[0].steps[0].rejected is rejected


def test_the_reason_for_a_rejection_is_the_persons(session):
    session.call("ExitPlanMode", {}, f"{REFUSED} To tell you how to proceed, the user said:\nToo big", True)
    session.call("AskUserQuestion", {}, f"{REFUSED} the user said:\nThe user wants to clarify these questions.", True)
    session.call("Bash", {"command": "cat log"}, f"{REFUSED} the user said:\nprinted by a command")
    assert typed(session) == ["Go", "Too big"]


def test_an_answer_is_the_persons_unless_the_agent_offered_it(session):
    questions = [{"options": [{"label": "Never, ever"}, {"label": "Always"}]}]
    answers = {"a": "Always", "b": "Never, ever, Always", "c": "Ask me, each time", "d": "3"}
    session.call("AskUserQuestion", {}, "Answered", toolUseResult={"questions": questions, "answers": answers})
    assert typed(session) == ["Go", "Ask me, each time"]


@pytest.mark.parametrize(
    ("fields", "headless"),
    [
        ({"promptSource": "sdk"}, True),
        ({"entrypoint": "sdk-cli"}, True),
        ({"promptSource": "sdk", "entrypoint": "claude-vscode"}, False),
    ],
)
def test_a_headless_run_has_turns_and_no_messages(session, fields, headless):
    session.user("That is wrong", **fields)
    turn = turns(session)[1]
    assert (turn.headless, bool(turn.messages)) == (headless, not headless)


def test_a_run_started_from_an_agents_shell_is_headless(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl")
    queue(session, "enqueue", content="Summarise")
    session.user("Summarise", entrypoint="cli")
    assert [(turn.headless, turn.messages) for turn in turns(session)] == [(True, [])]


def test_a_subagents_file_has_no_turns(tmp_path):
    session = write_transcript(tmp_path / "agent-1.jsonl")
    session.user("Look around", isSidechain=True)
    session.assistant({"type": "text", "text": "Looked."}, "end_turn", isSidechain=True)
    assert inspect(session.path).subagent
    assert turns(session) == []


def test_a_prompt_after_a_rewind_follows_the_turn_it_went_back_to(session):
    session.finish("One.")
    fork_point = session.last_id
    session.append(exchange("Two"), exchange("Three"))
    session.last_id = fork_point
    session.append(exchange("Two, reworded"))
    first, *_, last = turns(session)
    assert last.parent_id == first.id


def test_history_written_out_twice_counts_once(session):
    session.append(exchange("Two", shell("ls")), exchange("Three"))
    session.path.write_text(session.path.read_text() * 2)
    session.append(exchange("Four"))
    assert [(turn.prompt, len(turn.steps)) for turn in turns(session)] == [
        ("Go", 0),
        ("Two", 1),
        ("Three", 0),
        ("Four", 0),
    ]


def test_an_edit_carries_the_file_as_it_found_it(session):
    session.step(edit("a.py", "a", "b", original="a c"))
    edits = [{"old_string": "b", "new_string": "x"}, {"old_string": "c", "new_string": "y"}]
    session.call("MultiEdit", {"file_path": "a.py", "edits": edits}, "ok", toolUseResult={"originalFile": "b c"})
    assert [(step.new, step.original) for step in turns(session)[0].steps] == [("b", "a c"), ("x", "b c"), ("y", "x c")]


def test_a_background_command_gets_its_result_when_that_arrives(session):
    for job in ("b1", "b2", "b3"):
        session.call("Bash", {"command": "pytest"}, f"Command running in background with ID: {job}.")
    session.call("TaskOutput", {"task_id": "b1"}, "<exit_code>0</exit_code>\n<output>\n4 passed\n</output>")
    summary = '<summary>Background command "Test" failed with exit code 1</summary>'
    session.user(f"<task-notification><task-id>b2</task-id>{summary}</task-notification>")
    session.call("Read", {"file_path": "/tmp/tasks/b2.output"}, "     1\t1 failed")
    polled, notified, running, *_ = turns(session)[0].steps
    assert (polled.ok, polled.output, notified.ok, notified.output) == (True, "4 passed", False, "1 failed")
    assert running.ok is None


def test_an_api_error_is_not_the_agents_reply(session):
    session.finish("Done.")
    session.assistant({"type": "text", "text": "API Error: 500"}, "stop_sequence", isApiErrorMessage=True)
    assert turns(session)[0].reply == "Done."


def test_a_thought_is_not_the_end_though_it_carries_the_stop_reason(session):
    session.assistant({"type": "thinking", "thinking": "So"}, "end_turn")
    assert not turns(session)[0].complete


def test_without_a_stop_reason_a_fresh_text_is_final_only_once_the_stop_is_logged(session):
    session.clock = datetime.now(UTC)
    session.assistant({"type": "text", "text": "Done."}, None)
    assert not turns(session)[0].complete
    session.record("system", subtype="turn_duration")
    assert turns(session)[0].complete


def test_without_a_stop_reason_an_old_text_is_final_unless_a_cut_line_follows(session):
    session.assistant({"type": "text", "text": "Done."}, None)
    assert turns(session)[0].complete
    session.path.write_text(session.path.read_text() + '{"type": "assis')
    assert not turns(session)[0].complete
