import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.deliver.prepared import prepare
from moodloop.errors import MoodloopError
from moodloop.sense.pattern_checks import check_trigger
from moodloop.sense.trigger_words import command_words, line_words, path_words
from moodloop.store.rules import Trigger
from moodloop_hook.events import ToolCall
from moodloop_hook.globs import matches_path
from moodloop_hook.reminders import COOL_DOWN_SECONDS, due_rules, may_match, texts_of
from support.hooks import HOSTS, Hooked
from support.rules import write_rule

RED, GREEN = "1 failed, 2 passed in 0.10s", "3 passed in 0.10s"


@pytest.fixture(autouse=True)
def rules(box, home, no_worker):
    write_rule(box, "push", "Ask before pushing.", trigger={"command": r"\bgit\s+push\b"}, reminder_only=True)
    write_rule(box, "sql", "Never edit an applied migration.", trigger={"path": "migrations/*.sql"})
    write_rule(box, "twice", "Change approach.", trigger={"event": "repeated_failure"})
    write_rule(box, "tamper", "Fix the code, not the test.", trigger={"event": "test_edit_after_failure"})
    prepare(home)


@pytest.mark.parametrize("host", HOSTS)
def test_each_kind_of_trigger_reminds_the_model_once(box, host):
    session = Hooked(box, host)
    assert "Ask before pushing." not in session.begin()
    assert session.shell("git status") == session.edit("src/cart.py") == ""
    assert "Ask before pushing." in session.shell("git push origin main")
    assert session.shell("git push") == ""
    assert "applied migration" in session.edit("db/migrations/001.sql")
    assert session.shell("pytest -q", RED, ok=False) == ""
    assert "not the test" in session.edit("tests/test_cart.py")
    second = session.shell("pytest -q | tail", RED)
    assert "Change approach." in second
    assert "fine to stop" in second
    reminded = [event["rules"] for event in box.events() if event["via"] == "reminder"]
    assert reminded == [["push"], ["sql"], ["tamper"], ["twice"]]


def test_failures_count_only_for_one_check_in_one_turn_since_it_last_passed(box):
    session = Hooked(box)
    session.prompt(prompt_id="1")
    assert session.shell("pytest", RED, ok=False) == session.shell("pytest", GREEN) == ""
    assert session.edit("tests/test_cart.py") == ""
    assert session.shell("pytest", RED, ok=False) == session.shell("mypy .", "Found 1 error in 1 file", ok=False) == ""
    assert session.edit("cart.py") == session.edit("tests/test_cart.py") == ""
    assert session.shell("pytest", RED, ok=False, agent_id="sub") == ""
    session.prompt(prompt_id="2")
    assert session.shell("pytest", RED, ok=False) == ""
    session.prompt(prompt_id="2")  # typed mid-turn
    assert "Change approach." in session.shell("pytest", RED, ok=False)


def test_codex_failures_are_known_by_the_exit_status_in_its_transcript(box):
    transcript = box.root / "rollout.jsonl"
    transcript.write_text(json.dumps({"payload": {"item": {"id": "exec-1", "exit_code": 2}}}) + "\n")
    session = Hooked(box, "codex", transcript=transcript)
    assert session.shell("make test", tool_use_id="exec-1") == ""
    assert "Change approach." in session.shell("make test", tool_use_id="exec-1")


def test_parallel_calls_share_one_cool_down(box):
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(Hooked(box).shell, ["git push"] * 4))) == 1


def test_a_reminder_comes_again_after_its_cool_down():
    rule = {"id": "a", "trigger": {"event": "repeated_failure"}}
    for age, expected in ((COOL_DOWN_SECONDS - 60, []), (COOL_DOWN_SECONDS + 1, [rule])):
        memory = {"reminded": {"a": time.time() - age}}
        assert due_rules([rule], ToolCall(), "/", {"repeated_failure"}, memory) == expected


def test_a_bad_or_slow_pattern_written_by_hand_costs_only_its_own_reminder(box):
    write_rule(box, "bad", "Unclosed.", trigger={"command": "(git"})
    write_rule(box, "aslow", "Slow.", trigger={"command": "(a+)+$"})
    session = Hooked(box)
    assert "1 rule file has an error" in session.send("start")["systemMessage"]
    assert session.shell("git push " + "a" * 60 + "!").endswith(":\n- Ask before pushing.")


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(git", "not a regular expression"),
        ("(a+)+$", "too slow"),
        (r"^npm run (\w+\s?)+$", "too slow"),
        (r"(x|xx)+y", "too slow"),
        (".*.*.*.*=", "too slow"),
        ("push|", "every command"),
        ("", "empty"),
    ],
)
def test_a_bad_or_slow_pattern_is_refused(pattern, reason):
    with pytest.raises(MoodloopError, match=reason):
        check_trigger(Trigger(command=pattern))


@pytest.mark.parametrize("pattern", [r"git\s+push.*--force", r"(?i)\bdrop\s+table", r"\brm\s+(-\S+\s+)*/", r".*deploy"])
def test_everyday_patterns_are_accepted(pattern):
    assert check_trigger(Trigger(command=pattern)) is None


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.sql", "/shop/db/a.sql", True),
        ("db/*.sql", "/shop/db/old/a.sql", False),
        ("db/**/*.sql", "/shop/db/a.sql", True),
        ("db/**/*.sql", "/shop/db/old/a.sql", True),
        ("migrations/", "/shop/migrations/a.py", True),
        ("/db/*.sql", "/shop/db/a.sql", False),
        (".env", "/shop/.envrc", False),
    ],
)
def test_globs_match_the_end_of_a_path(glob, path, expected):
    assert matches_path(glob, path) is expected
    assert may_match([{"path": path_words(glob)}], texts_of(ToolCall(edits=[(path, "", "")]), "/")) or not expected


def _combine(inner):
    pairs = st.tuples(inner, inner)
    forms = st.sampled_from(["{}{}", "({}|{})", "(?:{})?{}", "({})+{}", "(?!{}){}", "(?i:{}){}", "(?:{}|){}", "^{}{}$"])
    return st.builds(lambda form, pair: form.format(*pair), forms, pairs)


PIECES = ["is", "K", "E", "git ", "-", "'", r"\s", r"\b", r"\B", "[ab]", "[^a]", "[a-k ]", "я", "."]


@given(st.recursive(st.sampled_from(PIECES), _combine, max_leaves=6), st.data())
def test_looking_for_plain_words_first_never_loses_a_match(pattern, data):
    loose = re.sub(r"\\[bB]|(?<!\[)\^|\$", "", pattern.replace("(?!", "(?:"))
    text = data.draw(st.text("isıſKk ab") | st.just("git is K") | st.from_regex(loose))
    if text and re.search(pattern, text):
        assert may_match([{"command": command_words(pattern)}], texts_of(ToolCall(text), "/"))
        assert may_match([{"added": line_words(pattern)}], texts_of(ToolCall(edits=[("a", "", text)]), "/"))


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("^git stash", "git  -C web 'stash'", True),
        ("^git stash", "git st\\\nash", True),
        ("^git stash", "git status", False),
        ("^(npm|npx) ", "/usr/bin/npx tsc", True),
        ("^(npm|npx) ", "pnpm install && cat .npmrc", False),
        (r"\brm\s+-rf\b", "ruff format -rf", False),
    ],
)
def test_the_plain_words_allow_for_shell_spelling_but_not_for_longer_words(pattern, line, expected):
    assert may_match([{"command": command_words(pattern)}], texts_of(ToolCall(line), "/")) is expected


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("src/**/*.{ts,tsx}", "/p/src/a.tsx", True),
        ("src/**/*.{ts,tsx}", "/p/src/a.tsv", False),
        ("{a,{b,c}}/x", "/p/c/x", True),
        ("./db/[0-9]*.sql", "/p/db/1.sql", True),
        ("~/.ssh/**", "/home/a/.ssh/config", True),
        ("dist/**", "/p/distance.py", False),
    ],
)
def test_the_plain_words_of_a_glob_allow_for_its_notation(glob, path, expected):
    assert may_match([{"path": path_words(glob)}], texts_of(ToolCall(edits=[(path, "", "")]), "/")) is expected


@pytest.mark.parametrize(
    "command", ["sed -i 's/a/b/' {}", "cat > {} <<'EOF'\nx\nEOF", "echo x | tee {}", "cat > /dev/shm/{}"]
)
def test_an_edit_through_the_shell_is_an_edit(box, command):
    session = Hooked(box, "claude-code")
    session.begin()
    assert session.shell("sed -n 1p db/migrations/001.sql") == ""
    assert "applied migration" in session.shell(command.format("db/migrations/001.sql"))
