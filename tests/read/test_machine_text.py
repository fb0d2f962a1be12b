"""Text in the person's role that a client, a timer, a plugin or another agent wrote."""

import json

import pytest

from moodloop.hosts.transcripts import inspect, read_turns
from support.files import put
from support.transcripts import exchange, shell, write_transcript

ORDER = "No, that is wrong. Never use npm."
COMPLAINT = "no, that is the wrong page"


def turns(session, start=None):
    return list(read_turns(session.path, inspect(session.path).host, start))


def typed(session, start=None):
    return [message.text for turn in turns(session, start) for message in turn.messages]


def started(tmp_path, host="claude-code", **options):
    return write_transcript(tmp_path / "s.jsonl", [exchange("Go")], host, **options)


def with_header(session, **fields):
    header, _, rest = session.path.read_text().partition("\n")
    record = json.loads(header)
    record["payload"] |= fields
    session.path.write_text(f"{json.dumps(record)}\n{rest}")


NOTES = json.dumps([{"text": "Never mind the tests."}, {"text": "I added it.", "annotation": "you did not"}])


@pytest.mark.parametrize(
    ("prompt", "own"),
    [
        (f"\n# Files mentioned by the user:\n\n## a.png: /a.png\n{ORDER}\n\n## My request:\n3/10\n", ["3/10"]),
        (f"# Selected text:\n## My request:\n{ORDER}\n## My request for Codex:\r\nWhy?", ["Why?"]),
        (f'<in-app-browser-context source="x">\n{ORDER}\n</in-app-browser-context>\n## My request:\nWhy?', ["Why?"]),
        (f"# A section of next year:\n{ORDER}\n## My request:\n", []),
        (f"# Failing PR checks:\n{ORDER}", []),
        (
            f"# Response annotations:\n{ORDER}\n<response-annotations>\n{NOTES}\n</response-annotations>\n"
            "## My request:\nWhy?",
            ["Why?\n\nyou did not"],
        ),
        (
            "# Diff comments:\n\n## Comment 1\nFile: a.py\nComment:\ntoo long\n\n## Comment 2\nComment:\nunused\n"
            f"\n# In app browser:\nComment:\n{ORDER}\n## My request:\n",
            ["too long\n\nunused"],
        ),
        (f"## Pull request fix:\n{ORDER}\n## My request:\nFix the checks.", []),
        (f"Generate a file named AGENTS.md that serves as a contributor guide. {ORDER}", []),
        (f"Automation: Stock\nAutomation ID: stock\n\n{ORDER}", []),
        ("Automation: why does it fail?", ["Automation: why does it fail?"]),
        ("# Plan\nAdd Sunday.", ["# Plan\nAdd Sunday."]),
    ],
)
def test_only_what_was_typed_in_codex_is_the_persons(tmp_path, prompt, own):
    assert typed(started(tmp_path, "codex").append(exchange(prompt))) == ["Go", *own]


def test_a_person_may_carry_on_in_an_automations_thread(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange(ORDER), exchange(COMPLAINT)], "codex")
    with_header(session, thread_source="automation")
    assert [turn.headless for turn in turns(session)] == [True, False]
    assert typed(session) == typed(session, turns(session)[1].bookmark) == [COMPLAINT]


@pytest.mark.parametrize(
    "mark",
    [{"originator": "Claude Code"}, {"thread_source": "guardian_review"}, {"source": {"internal": "guardian"}}],
)
def test_a_thread_that_a_program_drives_holds_nothing_typed(tmp_path, mark):
    session = started(tmp_path, "codex")
    with_header(session, **mark)
    assert typed(session) == []


@pytest.mark.parametrize("opened_by_a_script", [True, False])
def test_each_codex_turn_is_headless_by_its_own_trigger(tmp_path, opened_by_a_script):
    session = write_transcript(tmp_path / "s.jsonl", host="codex", headless=opened_by_a_script)
    for trigger in ("user", "exec", "composer", "queue", "automation_cron", "unheard of"):
        session.record("event_msg", type="task_started", turn_id=trigger, turn_attribution={"turn_trigger": trigger})
        session.aside(trigger)
    assert typed(session) == ["user", "composer"] + ["unheard of"] * (not opened_by_a_script)


@pytest.mark.parametrize(("originator", "own"), [("Codex Desktop", [ORDER]), ("codex-tui", [])])
def test_what_is_queued_is_the_persons_only_in_codexs_app_and_what_they_add_always_is(tmp_path, originator, own):
    session = started(tmp_path, "codex")
    with_header(session, originator=originator)
    session.record("event_msg", type="task_started", turn_id="t", turn_attribution={"turn_trigger": "queue"})
    session.aside(ORDER)
    session.step(shell("ls"))
    session.aside(COMPLAINT)
    assert typed(session, turns(session)[1].bookmark) == [*own, COMPLAINT]


def test_the_reply_to_a_heartbeat_leaves_the_turn_before_alone(tmp_path):
    session = started(tmp_path, "codex").append(exchange(f"<heartbeat>\n{ORDER}\n</heartbeat>", reply="No news."))
    assert [(turn.reply, turn.headless) for turn in turns(session)] == [("Done.", False), ("No news.", True)]


def test_a_script_that_continues_a_claude_code_session_starts_a_turn_of_its_own(tmp_path):
    session = started(tmp_path)
    session.user(ORDER, promptSource="sdk", rowSource="local")
    session.finish("Noted.")
    assert [(turn.reply, turn.headless) for turn in turns(session)] == [("Done.", False), ("Noted.", True)]


def test_an_import_counts_for_nothing_and_the_turns_added_to_it_do(box):
    for name in "ab":
        session = write_transcript(box.home / f".codex/sessions/{name}.jsonl", host="codex")
        for number, prompt in enumerate(["Add a page", ORDER], 1):
            session.record("event_msg", type="task_started", turn_id=f"external-import-turn-{number}")
            session.record("event_msg", type="user_message", message=prompt)
            session.record("event_msg", type="agent_message", message="Done.")
        session.record("event_msg", type="agent_message", message="<EXTERNAL SESSION IMPORTED>")
        session.record("event_msg", type="task_complete")
        box.run("learn", expect=None)
        session.append(exchange(COMPLAINT))
    box.run("learn")

    assert [reading["session_id"] for reading in box.signals("mood")] == ["a", "b"]
    assert [rating["excerpt"] for rating in box.signals("ratings")] == [COMPLAINT] * 2
    assert len({rating["turn_id"] for rating in box.signals("ratings")}) == 2
    assert box.signals("instructions") == []
    box.run("stats")
    box.run("report")


@pytest.mark.parametrize(
    "lead_in",
    [
        "Another Claude session sent a message:",
        "Another Claude session sent a message while you were working:",
        "A peer session sent a message while you were working:",
        "The coordinator sent a message while you were working:",
        "The watcher plugin sent a message:",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]",
        "[SCHEDULED TASK - AUTOMATED FIRING OF A CONFIGURED PROMPT]",
        '<scheduled-task name="daily">',
        '<agent-message from="tester">',
    ],
)
def test_what_claude_code_passes_on_is_not_the_persons(tmp_path, lead_in):
    session = started(tmp_path)
    session.user(f"{lead_in}\nThe tests are finished.\n\n{ORDER}")
    session.finish("Noted.")
    session.user("My colleague sent a message: it is broken")
    assert typed(session) == ["Go", "My colleague sent a message: it is broken"]


@pytest.mark.parametrize(
    ("cwd", "entrypoint", "opening", "is_a_person"),
    [
        ("/home/dev/.claude-mem/observer-sessions", "sdk-ts", "Take notes.", False),
        ("/data/memory/observer-sessions", "claude-vscode", "Take notes.", False),
        ("/home/dev/.claude/plugins/cache/diary", "sdk-ts", "Take notes.", False),
        ("/home/dev/shop", "sdk-ts", "You are a Claude-Mem, an observer.", False),
        ("/home/dev/shop", "sdk-ts", "Take notes.", True),
        ("/home/dev/shop/.claude/worktrees/fix", "sdk-ts", "Take notes.", True),
        ("/home/dev/.claude/plugins/cache/diary", "cli", "Take notes.", True),
    ],
)
def test_a_plugins_session_is_headless_and_a_chat_through_the_sdk_is_not(
    tmp_path, cwd, entrypoint, opening, is_a_person
):
    session = write_transcript(tmp_path / "s.jsonl", cwd=cwd)
    for text in (opening, ORDER):
        session.user(text, entrypoint=entrypoint)
        session.finish("Done.")
    assert typed(session) == [opening, ORDER] * is_a_person
    assert [turn.headless for turn in turns(session, turns(session)[1].bookmark)] == [not is_a_person]


def through_the_queue(session):
    for operation in ("enqueue", "remove"):
        session.raw({"type": "queue-operation", "operation": operation, "content": ORDER})


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
@pytest.mark.parametrize(
    "arrive",
    [
        lambda session: session.user(ORDER),
        lambda session: session.user(f"{ORDER}!", origin={"kind": "human"}, scheduledTaskId="1"),
        lambda session: session.record("attachment", attachment={"type": "queued_command", "prompt": ORDER}),
        through_the_queue,
    ],
)
def test_scheduled_text_is_not_the_persons_however_it_arrives(tmp_path, tool, arrive):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", reply=None)])
    session.call(tool, {"prompt": ORDER}, "Scheduled.")
    session.finish("Done.")
    session.append(exchange("Next", reply=None))
    arrive(session)
    session.finish("Noted.")
    assert typed(session, turns(session)[1].bookmark) == ["Next"]
    session.append(exchange(ORDER))
    assert typed(session) == ["Go", "Next", ORDER]


@pytest.mark.parametrize("marks", [{}, {"isMeta": True}, {"isMeta": True, "turnOrigin": "scheduled"}])
def test_the_reply_to_scheduled_text_leaves_the_turn_before_alone(tmp_path, marks):
    session = started(tmp_path)
    session.record("system", subtype="scheduled_task_fire")
    session.user(ORDER, **marks)
    session.aside(COMPLAINT)
    session.finish("No news.")
    assert [turn.reply for turn in turns(session)] == ["Done.", "No news."]
    assert typed(session) == ["Go", COMPLAINT]
    assert turns(session, turns(session)[1].bookmark) == turns(session)[1:]


@pytest.mark.parametrize("blocked", [True, False])
def test_the_prompt_after_a_scheduled_one_is_the_persons(tmp_path, blocked):
    session = started(tmp_path)
    session.record("system", subtype="scheduled_task_fire", prompt=ORDER if blocked else None)
    if not blocked:
        session.user(ORDER, isMeta=True)
    session.user(COMPLAINT)
    assert typed(session) == ["Go", COMPLAINT]


def compress(session, *kept):
    removed = [json.loads(line).get("id") for line in session.path.read_text().splitlines()]
    for prompt, reply in [(f"Summary. {ORDER}", "Got it."), *kept]:
        session.record("user", [{"text": prompt}])
        if reply:
            session.record("gemini", [{"text": reply}])
    session.raw({"$patch": {"removeIds": removed}})


@pytest.mark.parametrize("kept", [[], [("Go", "Done."), (COMPLAINT, "Sorry.")], [(COMPLAINT, None)]])
def test_compressing_a_gemini_chat_changes_none_of_its_turns(tmp_path, kept):
    session = started(tmp_path, "gemini-cli").append(exchange(COMPLAINT, reply="Sorry."))
    before = turns(session)
    compress(session, *kept)
    compress(session, *kept)
    assert turns(session) == before

    session.append(exchange(COMPLAINT))
    assert typed(session) == ["Go", COMPLAINT, COMPLAINT]
    assert turns(session)[2].parent_id == before[1].id
    assert turns(session, before[1].bookmark) == turns(session)[1:]


def test_a_rewind_to_a_prompt_that_gemini_kept_goes_back_to_before_the_original(tmp_path):
    session = started(tmp_path, "gemini-cli").append(*[exchange("Next")] * 3)
    compress(session, *[("Next", "Done.")] * 2)
    first_kept = json.loads(session.path.read_text().splitlines()[-5])
    session.raw({"$rewindTo": first_kept["id"]})
    session.append(exchange(COMPLAINT))
    every = turns(session)
    assert every[-1].parent_id == every[1].id
    assert turns(session, every[3].bookmark) == every[3:]


def test_a_gemini_file_with_no_header_is_of_the_session_that_was_being_resumed(tmp_path):
    options = {"host": "gemini-cli", "session_id": "4b88f7f5-8544"}
    write_transcript(tmp_path / "chats/session-05-31-4b88f7f5.jsonl", [exchange("Go")], **options)
    stray = write_transcript(tmp_path / "chats/session-05-32-4b88f7f5.jsonl", **options)
    put(tmp_path, {".project_root": "/work/shop", stray.path: ""})
    stray.append(exchange("Next"))
    assert (inspect(stray.path).session_id, inspect(stray.path).cwd) == ("4b88f7f5-8544", "/work/shop")
    assert [turn.session_id for turn in turns(stray)] == ["4b88f7f5-8544"]


def test_a_turn_goes_on_after_gemini_compresses_in_the_middle_of_it(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("make"), reply=None)], "gemini-cli")
    compress(session, ("Go", "Building."))
    session.finish("Built.")
    assert [(turn.prompt, len(turn.steps), turn.reply) for turn in turns(session)] == [("Go", 1, "Built.")]


def test_an_unanswered_prompt_outlasts_compression(tmp_path):
    session = started(tmp_path, "gemini-cli").append(exchange(COMPLAINT, reply=None))
    compress(session)
    assert typed(session) == ["Go", COMPLAINT]


def test_a_prompt_that_gemini_tries_again_after_a_loop_counts_once(tmp_path):
    session = started(tmp_path, "gemini-cli")
    first = session.record("user", [{"text": COMPLAINT}])
    session.raw({"$rewindTo": first["id"]})
    session.record("user", [{"text": "System: Potential loop detected."}], displayContent=first["content"])
    session.finish("Sorry.")
    session.append(exchange("Next"))
    assert typed(session) == ["Go", COMPLAINT, "Next"]
    assert turns(session)[2].parent_id == first["id"]


def test_geminis_instructions_around_a_hint_are_not_the_persons(tmp_path):
    session = started(tmp_path, "gemini-cli")
    session.prompt(f"User steering update:\n<user_input>\nnot on main\n</user_input>\n{ORDER}")
    session.prompt(f"Background execution update:\n<background_output>\nok\n</background_output>\n\n{ORDER}")
    assert typed(session) == ["Go", "not on main"]


@pytest.mark.parametrize(
    ("template", "prompt", "own"),
    [
        (f"---\ndescription: x\n---\n{ORDER}\n", ORDER, []),
        (f"Review $1. {ORDER} Then $1 and ${{@:2}}", f"Review 3. {ORDER} Then 3 and a b", ["/review 3 a b"]),
        (f"{ORDER} Mind ${{1:-the tests}}.", f"{ORDER} Mind the tests.", []),
        (ORDER, f"{ORDER} Really.", [f"{ORDER} Really."]),
        ("Fix $@", "Fix the page", ["Fix the page"]),
    ],
)
@pytest.mark.parametrize("folder", [".pi/agent/prompts", "shop/.pi/prompts"])
def test_of_a_pi_template_only_the_arguments_are_typed(box, folder, template, prompt, own):
    put(box.home, {f"{folder}/review.md": template})
    assert typed(started(box.root, "pi", cwd=box.project).append(exchange(prompt))) == ["Go", *own]
