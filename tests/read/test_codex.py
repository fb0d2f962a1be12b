import json

import pytest

from moodloop.hosts.transcripts import inspect, read_turns
from support.transcripts import exchange, shell, write_transcript

PATCH = """*** Begin Patch
*** Update File: a.py
@@ def one():
 keep
-old
+new
@@
--- a comment in SQL
*** Add File: b.py
+fresh
*** Delete File: c.py
*** End Patch"""


@pytest.fixture
def session(tmp_path):
    """In the middle of its first turn."""
    return write_transcript(tmp_path / "s.jsonl", [exchange("Go", reply=None)], "codex")


def turns(session):
    return list(read_turns(session.path, "codex"))


def typed(session):
    return [message.text for turn in turns(session) for message in turn.messages]


def call(session, name, arguments, output, call_id=None):
    call_id = call_id or session.new_id()
    session.record("response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=call_id)
    session.record("response_item", type="function_call_output", call_id=call_id, output=output)


def old_reply(session, text):
    session.record("event_msg", type="agent_message", message=text)
    session.record("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])


def test_what_both_streams_report_is_read_once(session):
    old_reply(session, "Testing.")
    call(session, "shell_command", {"command": "pytest"}, "Exit code: 1\nWall time: 1 seconds\nOutput:\nred", "c1")
    session.record("event_msg", type="exec_command_end", call_id="c1", exit_code=1, aggregated_output="red")
    (step,) = turns(session)[0].steps
    assert (step.text, step.command, step.output, step.ok) == ("Testing.", "pytest", "red", False)


def test_without_task_ids_each_prompt_is_a_turn_that_a_fork_repeats(tmp_path):
    def old_session(name, *headers):
        session = write_transcript(tmp_path / f"{name}.jsonl", host="codex")
        for header in headers:
            session.record("session_meta", id=header)
        for _ in range(2):
            session.record("event_msg", type="user_message", message="Again")
            old_reply(session, "Done.")
        return [turn.id for turn in turns(session) if turn.complete]

    assert old_session("a") == old_session("fork", "a")
    assert len({*old_session("a"), *old_session("b")}) == 4


def test_the_oldest_shell_call_is_a_list_with_json_for_output(session):
    output = json.dumps({"output": "red", "metadata": {"exit_code": 2}})
    call(session, "shell", {"command": ["bash", "-lc", "make test"]}, output)
    assert [(step.command, step.output, step.ok) for step in turns(session)[0].steps] == [("make test", "red", False)]


def test_a_patch_is_split_by_file_and_hunk(session):
    call(session, "shell", {"command": ["apply_patch", PATCH], "workdir": "/w"}, "Success.")
    assert [(step.tool, step.path, step.old, step.new) for step in turns(session)[0].steps] == [
        ("edit", "/w/a.py", "keep\nold", "keep\nnew"),
        ("edit", "/w/a.py", "-- a comment in SQL", ""),
        ("write", "/w/b.py", "", "fresh\n"),
        ("edit", "/w/c.py", "", ""),
    ]


def test_a_patch_that_did_not_apply_failed(session):
    call(session, "apply_patch", {"input": PATCH}, "apply_patch verification failed: no such lines")
    assert {step.ok for step in turns(session)[0].steps} == {False}


def test_a_polled_command_gets_its_whole_output(session):
    call(session, "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n..F\n")
    call(session, "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n1 failed")
    started, _ = turns(session)[0].steps
    assert (started.output, started.ok) == ("..F\n1 failed", False)


def test_a_command_that_ends_after_its_turn_leaves_the_reply(session):
    session.finish("Started it.")
    session.step(shell("sleep 3"))
    (turn,) = turns(session)
    assert (turn.reply, turn.complete, len(turn.steps)) == ("Started it.", True, 1)


def test_the_persons_own_shell_command_is_no_step(session):
    session.item("CommandExecution", command=["ls"], source="user_shell", exit_code=0)
    assert turns(session)[0].steps == []


def test_rejections_and_mid_turn_text_are_the_persons(session):
    session.step(shell("rm -r x", rejected=True))
    call(session, "shell_command", {"command": "rm x"}, "exec command rejected by user")
    session.aside("leave it")
    (turn,) = turns(session)
    assert [step.rejected for step in turn.steps] == [True, True]
    assert (turn.messages[1].text, turn.messages[1].after_steps) == ("leave it", 2)


def test_only_the_persons_part_of_a_prompt_is_theirs(session):
    session.record("response_item", type="message", role="user", content=[{"text": "# AGENTS.md instructions"}])
    session.append(
        exchange("# Context from my IDE setup:\n\n## My request for Codex:\nWhy?"),
        exchange("PLEASE IMPLEMENT THIS PLAN:\nNever touch the schema."),
        exchange("<codex_delegation><input>Never do that</input></codex_delegation>"),
    )
    assert typed(session) == ["Go", "Why?"]


def test_an_answer_is_the_persons_unless_the_agent_offered_it(session):
    answers = json.dumps({"answers": {"a": {"answers": ["Yes", "user_note: but keep it small"]}}})
    call(session, "request_user_input", {"questions": [{"options": [{"label": "Yes"}]}]}, answers)
    assert typed(session) == ["Go", "but keep it small"]


def test_a_headless_run_has_turns_and_no_messages(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Wrong")], "codex", headless=True, remote="git@h:a/b")
    assert [(turn.headless, turn.messages) for turn in turns(session)] == [(True, [])]
    assert inspect(session.path).remote == "git@h:a/b"


@pytest.mark.parametrize("mark", [{"thread_source": "subagent"}, {"source": {"subagent": "review"}}])
def test_a_subagents_file_has_no_turns_though_it_copies_its_parents(session, mark):
    header = {"type": "session_meta", "payload": {"id": "child", "cwd": "/w", **mark}}
    session.path.write_text(json.dumps(header) + "\n" + session.path.read_text())
    assert inspect(session.path).subagent
    assert turns(session) == []
