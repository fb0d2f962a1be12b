import shutil

import pytest

from moodloop.store.signals import open_store
from support.hooks import HOSTS, Hooked, context_of, idle_daemon
from support.rules import write_rule

pytestmark = pytest.mark.usefixtures("no_worker")

RULE, OTHER = "Never skip a failing test.", "Use pnpm, not npm."


def deliveries(home):
    with open_store(home) as store:
        return [(event.via, *event.rules) for event in store.events("delivery")]


@pytest.mark.parametrize("host", HOSTS)
def test_rules_follow_approval_and_retirement_in_a_running_session(box, home, host):
    first = write_rule(box, "a1", RULE, box.project)
    session = Hooked(box, host)
    told = session.begin()
    assert told.count(RULE) == told.count('{"j":') == 1
    is_made_anew = host in ("pi", "opencode")  # as a system prompt is, each time
    assert session.prompt() == (told if is_made_anew else "")

    write_rule(box, "b2", OTHER)
    first.unlink()
    news = session.prompt()
    if is_made_anew:
        assert RULE not in news
    else:
        assert news.index("withdrawn") < news.index(RULE) < news.index("approved")
    assert news.endswith(OTHER) or is_made_anew
    assert OTHER in news
    assert deliveries(home) == [("session", "a1"), ("prompt", "b2")]
    assert {(event["host"], event["project"]) for event in box.events()} == {(host, str(box.project))}


def test_a_rule_of_one_project_reaches_its_subfolders_and_no_other_project(box):
    write_rule(box, "a1", RULE, box.project)
    for folder in ("shop/src", "shop-two/.git"):
        (box.home / folder).mkdir(parents=True)
    inside = Hooked(box, cwd=box.project / "src")
    assert RULE in inside.begin()
    assert RULE not in Hooked(box, session_id="s2", cwd=box.home / "shop-two").begin()
    assert inside.prompt(cwd="/") == ""  # the agent's `cd` withdraws nothing


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_rules_come_again_after_compaction_and_reach_subagents_without_the_tag(box, home, host):
    write_rule(box, "a1", RULE)
    session = Hooked(box, host)
    told = session.begin()
    assert context_of(session.send("start", source="compact")) == told
    for_subagent = context_of(session.send("SubagentStart", agent_id="x"))
    assert RULE in for_subagent
    assert '"j"' not in for_subagent
    assert [via for via, _ in deliveries(home)] == ["session", "session", "subagent"]


def test_a_deleted_or_damaged_cache_loses_no_delivery(box):
    write_rule(box, "a1", RULE)
    Hooked(box).begin()
    (box.state / "cache/prepared.json").write_text('{"v": 1, "rul')
    assert RULE in Hooked(box, session_id="s2").begin()
    shutil.rmtree(box.state / "cache")
    with idle_daemon(box):
        assert RULE in Hooked(box, session_id="s3").begin()


def test_turning_the_tag_off_by_hand_takes_effect_at_the_next_prompt(box):
    session = Hooked(box)
    assert "<mood>" in session.begin()
    box.configure("mood_tag = false")
    assert session.prompt().startswith("Stop ending")
    assert Hooked(box, session_id="s2").begin() == ""


def test_rules_beyond_the_hosts_limit_arrive_with_the_next_prompt_uncut(box):
    texts = [f"Правило {number}: " + "я" * 900 for number in range(6)]
    for number, text in enumerate(texts):
        write_rule(box, f"r{number}", text)
    session = Hooked(box, "codex")
    parts = [context_of(session.send("start")), session.prompt()]
    assert all(len(part.encode()) < 9900 for part in parts)
    assert all("".join(parts).count(text) == 1 for text in texts)


def test_an_exported_rule_is_left_to_the_host_that_reads_it(box):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code")
    assert RULE not in Hooked(box).begin()
    assert RULE in Hooked(box, "gemini-cli", "s2").begin()


def test_a_rule_exported_while_a_session_runs_still_reaches_it(box):
    session = Hooked(box)
    session.begin()
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code")
    assert RULE in session.prompt()


def test_what_counts_as_exported_is_what_the_checkout_holds_now(box):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code")
    exported = box.project / ".claude/rules/moodloop.md"
    exported.rename(box.home / "other-branch")
    assert RULE in Hooked(box).begin()
    (box.home / "other-branch").rename(exported)
    assert RULE not in Hooked(box, "claude-code", "s2").begin()


def test_retiring_an_exported_rule_withdraws_it_and_names_the_file(box):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code")
    session = Hooked(box)
    session.begin()
    assert "moodloop.md" in box.run("retire", "a1").stdout
    assert "withdrawn" in session.prompt()


def test_with_analytics_off_rules_are_delivered_but_not_recorded(box):
    box.configure("analytics = false")
    write_rule(box, "a1", RULE)
    assert RULE in Hooked(box).begin()
    assert box.events() == []


def test_waiting_proposals_are_announced_to_the_person_alone(box):
    pending = box.state / "proposals/pending"
    pending.mkdir(parents=True)
    for name in ("a-one.md", "b-two.md", ".a-one.md.swp"):
        (pending / name).touch()
    answer = Hooked(box).send("start", source="startup")
    assert "2 proposals are waiting" in answer["systemMessage"]
    assert "proposal" not in context_of(answer)
    assert "systemMessage" not in Hooked(box).send("start", source="compact")
