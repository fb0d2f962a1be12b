"""What only OpenCode's database has."""

import json
from datetime import timedelta

import pytest

from moodloop.hosts.transcripts import find_transcripts, inspect, read_turns
from moodloop.read.reader import Omissions
from moodloop_hook.hosts import fork_of
from support.files import put
from support.opencode import OpenCodeTranscript
from support.transcripts import exchange, shell

TEMPLATE = "Ship the release now. Never use npm."


@pytest.fixture
def session(box):
    return OpenCodeTranscript(box.root / "s", cwd=box.project)


def turns(session, omissions=None):
    return list(read_turns(session.path, "opencode", omissions=omissions, part=session.part))


def words(session):
    return [[message.text for message in turn.messages] for turn in turns(session)]


def test_attached_files_and_other_plugins_notes_are_not_the_persons_words(session):
    attached = {"type": "text", "text": "Never use npm.", "synthetic": True}
    session.message("user", attached, {"type": "text", "text": "Look."}, {"type": "file", "mime": "image/png"})
    session.finish("Seen.")
    session.prompt("Context was pruned.", ignored=True)
    session.prompt("A background task has ended.", synthetic=True)
    session.finish("Good.")
    assert words(session) == [["Look."], []]
    assert turns(session)[0].messages[0].pictured


@pytest.mark.parametrize(
    "files",
    [
        {".opencode/commands/ship.md": f"---\nagent: build\n---\n{TEMPLATE}\n"},
        {"../.config/opencode/command/web/ship.md": f"{TEMPLATE}\n\n$ARGUMENTS"},
        {"opencode.jsonc": f'{{"command": {{"ship": {{"template": "{TEMPLATE}",}},}}, // mine\n}}'},
    ],
)
def test_a_commands_template_is_not_the_persons_words(box, session, files):
    put(box.project, files)
    session.append(exchange(TEMPLATE), exchange(f"{TEMPLATE}\n\nto staging"))
    assert words(session) == [[], ["/ship to staging"]]


def test_what_a_templates_shell_line_printed_is_not_the_persons_words(box, session):
    put(box.project, {".opencode/commands/ship.md": f"{TEMPLATE}\n\n!`git log -1`"})
    assert words(session.append(exchange(f"{TEMPLATE}\n\nAlways round up"), exchange("Go"))) == [[], ["Go"]]


def test_a_script_is_known_by_its_session_or_its_quotes_and_so_is_its_fork(box, session):
    session.append(exchange('Say "yes" or "no"'), exchange('"Say \\"no\\" now"'), exchange("Go on"))
    assert [(turn.prompt, turn.headless) for turn in turns(session)] == [
        ('Say "yes" or "no"', False),
        ('Say "no" now', True),
        ("Go on", False),
    ]
    scripted = OpenCodeTranscript(box.root / "run", headless=True).append(exchange("No, wrong"))
    assert words(scripted) == words(scripted.fork("copy")) == [[]]
    assert words(session.fork("mine")) == words(session)


@pytest.mark.parametrize("overflow", [False, True])
def test_a_compaction_in_the_middle_of_a_turn_leaves_it_one(session, overflow):
    session.append(exchange("Build it", shell("make"), reply=None))
    session.message("user", {"type": "compaction", "auto": True, "overflow": overflow})
    session.message("assistant", {"type": "text", "text": "All tests pass."}, summary=True, finish="stop")
    assert [(turn.reply, turn.complete) for turn in turns(session)] == [("", False)]
    session.clock += timedelta(minutes=1)
    if overflow:
        session.prompt("Build it")
    else:
        session.prompt("Continue if you have next steps", synthetic=True, metadata={"compaction_continue": True})
    session.finish("Built.")
    assert [(len(turn.messages), turn.reply) for turn in turns(session)] == [(1, "Built.")]


def test_a_prompt_waits_until_it_is_clear_whether_the_running_request_was_cut_off(session):
    session.prompt("Build it")
    session.message("assistant", is_over=False)
    session.prompt("Are you there?")
    assert [(turn.prompt, turn.complete) for turn in turns(session)] == [("Build it", False)]
    session.finish("Yes.")
    assert words(session) == [["Build it"], ["Are you there?"]]


def test_a_refusal_ends_the_turn_unless_it_comes_with_words(session):
    refusal = "The user rejected permission to use this specific tool call"
    session.prompt("Tidy up")
    session.call("bash", {"command": "rm a"}, error=f"{refusal} with the following feedback: never delete")
    assert not turns(session)[0].complete
    session.call("bash", {"command": "rm b"}, error=f"{refusal}.")
    (turn,) = turns(session)
    assert (words(session), turn.complete) == ([["Tidy up", "never delete"]], True)
    assert [step.rejected for step in turn.steps] == [True, True]


def test_a_patch_a_folder_and_a_call_that_was_cut_off(session):
    session.prompt("Go")
    session.call("apply_patch", {"patchText": "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"})
    session.call("bash", {"command": "make", "workdir": "web"}, error="Tool execution aborted")
    patch, command = turns(session)[0].steps
    assert (patch.tool, patch.path, patch.old, patch.new, patch.ok) == ("edit", "a.py", "x", "y", True)
    assert (command.cwd, command.ok, command.blocked) == ("web", None, False)


def test_a_subagents_session_has_no_turns(session):
    session.append(exchange("Never use npm"))
    session.sql("UPDATE session SET parent_id = 'main'")
    assert (find_transcripts(session.path), turns(session), inspect(session.path, "s").subagent) == ([], [], True)


@pytest.mark.parametrize("damage", ['{"type": "te', "[]", None, 7, b"\xff\xfe"])
def test_a_damaged_row_costs_only_itself(session, damage):
    session.append(exchange("One", shell("make"), shell("ls")), exchange("Two"))
    session.sql("UPDATE part SET data = ? WHERE data LIKE '%make%'", damage)
    first, second = turns(session, omissions := Omissions())
    assert ([step.command for step in first.steps], second.prompt, len(omissions.bad_lines)) == (["ls"], "Two", 1)


@pytest.mark.parametrize("value", [None, 7, "text", [1], {"a": []}])
def test_a_value_of_another_type_anywhere_costs_no_other_turn(session, value):
    session.append(exchange("One", shell("make")), exchange("Two"), exchange("Three"))
    for table in ("message", "part"):
        for key, data in session.sql(f"SELECT id, data FROM {table} ORDER BY id LIMIT 4"):
            record = json.loads(data)
            changes = [{name: value} for name in (*record, "error", "metadata")]
            changes += [{"state": record["state"] | {name: value}} for name in record.get("state", ())]
            for change in changes:
                session.sql(f"UPDATE {table} SET data = ? WHERE id = ?", json.dumps(record | change), key)
                assert turns(session)[-1].prompt == "Three"
            session.sql(f"UPDATE {table} SET data = ? WHERE id = ?", data, key)


def test_a_forks_origin_is_the_session_that_shares_most_with_it_or_else_has_its_title(box, session):
    def origin(fork):
        session.sql("UPDATE session SET time_created = time_created - 5000 WHERE id != ?", fork.part)
        return fork_of("opencode", str(session.path), fork.part)[0]

    session.append(exchange("One"))
    OpenCodeTranscript(box.root / "stranger").append(exchange("One"))
    assert fork_of("opencode", str(session.path), "s") == fork_of("opencode", str(session.path), "gone") == ("", "")
    first = session.fork("first")
    assert (origin(first), origin(first.fork("of-first"))) == ("s", "first")
    second = session.fork("second")
    assert origin(second) == "s"
    last = second.append(exchange("Two")).fork("of-second")
    session.sql("UPDATE session SET title = 'Renamed'")
    assert origin(last) == "second"
