"""What is peculiar to Copilot CLI's payloads and answers."""

import pytest
from markdown_it import MarkdownIt

from moodloop_hook.events import HookAnswer, HookEvent
from moodloop_hook.hosts import load_adapter
from moodloop_hook.quick_json import parse_object
from support.hooks import Hooked, denial_of, nudges
from support.rules import write_rule
from support.transcripts import exchange, write_transcript

pytestmark = pytest.mark.usefixtures("no_worker")

HOST, RULE, NO_STASH = "copilot-cli", "Never run git stash.", {"never": {"command": "^git stash"}}


def session(box, *exchanges):
    return write_transcript(box.home / ".copilot/session-state/s1/events.jsonl", exchanges, HOST, session_id="s1")


def skill(name, body, arguments):
    context = f'<skill-context name="{name}">\nBase directory for this skill: /x\n\n{body}\n\nARGUMENTS: {arguments}'
    return (
        f'The user explicitly invoked the "/{name}" skill. Follow its instructions now.\n\n{context}\n</skill-context>'
    )


def test_our_skill_is_answered_and_the_persons_own_of_that_name_is_not(box):
    write_rule(box, "a1", RULE)
    box.run("install", HOST, "--yes")
    ours = (box.home / ".copilot/skills/mood/SKILL.md").read_text().rpartition("---")[2].strip()
    hooked = Hooked(box, HOST)
    assert RULE in hooked.command(skill("mood", ours, "rules"))
    assert "reply" not in hooked.send("prompt", prompt=skill("mood", "Pick a colour scheme.", "rules"))


@pytest.mark.parametrize("parent", ["s1", "middle"])
def test_a_subagents_call_is_the_sessions_however_deep_it_is(box, parent):
    write_rule(box, "a1", RULE, expect=NO_STASH, on_breach="block")
    subagent, ids = Hooked(box, HOST, "inner"), {"agent_id": "inner", "parent_agent_id": parent}

    start = {"sessionId": "other", "transcriptPath": str(session(box)), "agentName": "explore"}
    assert RULE in Hooked(box, HOST, None).raw(**start, **ids)
    assert RULE in denial_of(subagent.before_shell("git stash", **ids))
    assert [event["session_id"] for event in box.events()] == ["s1", "s1"]
    assert subagent.send("prompt", prompt="Count.", **ids) == subagent.send("stop", **ids) == {}
    assert nudges(box) == []


@pytest.mark.parametrize(
    ("prompts", "is_denied"),
    [
        (["Run git stash."], False),
        (["[[PLAN]] Make a plan.\n\nMy request: Run git stash."], False),
        (["Run git stash.", "<system_notification>\nShell command has completed.\n</system_notification>"], False),
        (["[Scheduled prompt #1]\nRun git stash."], True),
    ],
)
def test_only_the_person_lifts_a_rule_and_for_all_of_the_turn(box, prompts, is_denied):
    write_rule(box, "a1", RULE, expect=NO_STASH, on_breach="block")
    hooked = Hooked(box, HOST)
    for prompt in prompts:
        hooked.send("prompt", prompt=prompt)
    assert bool(denial_of(hooked.before_shell("git stash"))) is is_denied


def test_a_yes_to_the_agents_offer_lifts_a_rule(box):
    write_rule(box, "a1", RULE, expect=NO_STASH, on_breach="block")
    log, hooked = session(box, exchange("Go on.", reply="Shall I run `git stash` first?")), Hooked(box, HOST)
    log.path.write_text(log.path.read_text().replace('": "', '":"'))
    hooked.prompt()
    hooked.send("stop")
    hooked.send("prompt", prompt="yes")
    assert not denial_of(hooked.before_shell("git stash"))


def test_the_first_prompt_of_each_run_is_its_start(box):
    write_rule(box, "a1", RULE)
    lock, hooked = session(box).path.with_name("inuse.7.lock"), Hooked(box, HOST)
    lock.touch()
    told = [RULE in hooked.prompt(), RULE in hooked.prompt()]
    lock.rename(lock.with_name("inuse.8.lock"))
    assert [*told, RULE in hooked.prompt()] == [True, False, True]
    assert [nudge["event"] for nudge in nudges(box)] == ["start", "start"]


def test_a_patch_comes_as_bare_text(box):
    write_rule(box, "a1", "Leave lockfiles alone.", expect={"never": {"path": "*.lock"}}, on_breach="block")
    patch = "*** Begin Patch\n*** Update File: deps.lock\n@@\n-x\n+y\n*** End Patch\n"
    assert "lockfiles" in denial_of(Hooked(box, HOST).send("call", tool_name="Edit", tool_input=patch))


@pytest.mark.parametrize("part", ["notice", "reply"])
def test_text_for_the_person_is_not_taken_for_markdown(part):
    text = "Never edit *.lock, __init__.py* or <b>[a](b) &amp; \\* ```x```"
    output = load_adapter(HOST).write_answer(HookEvent(HOST, "prompt", {}), HookAnswer(**{part: text}))
    drawn = MarkdownIt().parse(parse_object(output.encode())["message"])
    pieces = (piece for token in drawn for piece in token.children or [token])
    assert "".join(piece.content for piece in pieces).strip() == text
