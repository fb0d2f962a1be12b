import re

import pytest
from rich.cells import cell_len

from support.sandbox import ROOT, wait_until
from support.stories import pending
from support.terminal import Terminal, needs_terminal


def statuses(box):
    return {proposal["id"]: proposal["status"] for proposal in box.json("list", "--status", "all")}


@needs_terminal
def test_one_key_approves_undoes_edits_and_rejects(box):
    first, second = pending(box)
    editor = box.root / "editor"
    editor.write_text("#!/bin/sh\nsed -i.bak 's/^## Why$/Say so.\\\n\\\n## Why/' \"$1\"\n")
    editor.chmod(0o700)
    with Terminal(["moodloop", "review"], box.env | {"EDITOR": editor}, box.project, rows=24) as terminal:
        card = terminal.wait_for("[a]pprove")
        assert all(part in card for part in ("1 of 2", first["title"], "Scope      ~/shop", "tokens"))
        terminal.press("a")
        terminal.wait_for("2 of 2 ·")
        assert len(box.json("rules")) == 1

        terminal.press("u")
        terminal.wait_for("is pending again")
        assert box.json("rules") == []

        terminal.press("e")
        terminal.wait_for("Say so.")
        terminal.press("w")
        terminal.wait_for("Scope      every project")
        terminal.press("a")
        terminal.wait_for("as a rule for every project")
        terminal.press("r")
        terminal.wait_for("Why?")
        terminal.type("too strict\n")
        terminal.wait_for("That was the last one")
        terminal.press("Enter")
        assert "1 approved, 1 rejected, 0 deferred, 0 left" in terminal.wait_for("[exit 0]")
    [rule] = box.json("rules")
    assert (rule["rule"], rule["scope"]) == (first["rule"] + "\n\nSay so.", "user")
    assert "rejected: too strict" in box.run("show", second["id"]).stdout


def test_keys_can_come_from_a_pipe_and_its_end_quits(box):
    first, second = pending(box)
    done = box.run("review", stdin="u\n?\nf\nd\n")
    assert "nothing to undo" in done.stderr
    assert "model" in done.stderr
    assert statuses(box) == {first["id"]: "deferred", second["id"]: "pending"}


def small_terminal(box):
    return Terminal(["moodloop", "review"], box.env, box.project, columns=80, rows=24)


def reword(box, proposal, rule):
    (path,) = box.state.glob(f"proposals/pending/{proposal['id']}*")
    path.write_text(path.read_text().replace(f"## Rule\n\n{proposal['rule']}", f"## Rule\n\n{rule}"))


@needs_terminal
def test_the_place_the_title_the_rule_and_the_keys_share_a_small_screen(box):
    proposals = pending(box)
    with small_terminal(box) as terminal:
        for number, proposal in enumerate(proposals, 1):
            terminal.wait_for(f"{number} of 2 ·")
            screen = " ".join(terminal.wait_for("[?] keys").split())
            assert all(part in screen for part in (f"{number} of 2", proposal["title"], proposal["rule"], "[a]pprove"))
            terminal.press("m")
            assert f"{number} of 2" in terminal.wait_for("Lines 1 to")
            terminal.press_until("Space", "goes back")
            assert "session" in terminal.screen()
            terminal.press("q")
            terminal.wait_for("[a]pprove")
            terminal.press("s")
        terminal.wait_for("That was the last one")


@needs_terminal
@pytest.mark.parametrize("piece", ["Do step {} first. ", "手順{}を必ず実行してください。", "😊{}/path/with/no/space"])
def test_a_rule_that_does_not_fit_is_seen_whole_before_it_is_approved(box, piece):
    first, _ = pending(box)
    rule = "".join(piece.format(number) for number in range(120)).strip()
    reword(box, first, rule)
    with small_terminal(box) as terminal:
        terminal.wait_for("[?] keys")
        terminal.press("a")
        terminal.wait_for("read it to the end")
        assert box.json("rules") == []
        seen = {}
        while True:
            screen = terminal.wait_for("[?] keys")
            assert all(part in screen for part in ("1 of 2", first["title"], "[a]pprove"))
            above, place, top, end, total = re.match(r"(.*)\n (Lines (\d+) to (\d+) of (\d+))", screen, re.S).groups()
            seen |= zip(range(int(end), int(top) - 1, -1), reversed(above.split("\n")), strict=False)
            if end == total:
                break
            terminal.press("Space")
            wait_until(lambda place=place: place not in (now := terminal.screen()) and "[?] keys" in now)
        assert "".join(rule.split()) in "".join("".join(seen[number].split()) for number in sorted(seen))
        terminal.press("a")
        terminal.wait_for("2 of 2 ·")
    assert box.json("rules")[0]["rule"] == rule


@needs_terminal
def test_a_small_screen_says_how_an_expectation_did(box):
    box.run("learn", ROOT / "examples/history/before")
    for proposal in box.json("list"):
        if not proposal["expect"]:
            box.run("reject", proposal["id"])
    with small_terminal(box) as terminal:
        screen = terminal.wait_for("[?] keys")
    assert all(part in screen for part in ("1 of 1", "was broken in 20", "On breach", "[b]lock"))


def test_wide_characters_are_wrapped_by_the_columns_that_they_take(box):
    first, _ = pending(box)
    reword(box, first, "必ずテストを実行してください。" * 9)
    lines = [line for line in box.run("review", stdin="q\n").stdout.splitlines() if "テスト" in line]
    assert "".join(map(str.strip, lines)) == "必ずテストを実行してください。" * 9
    assert 76 <= max(map(cell_len, lines)) <= 80


@needs_terminal
def test_evidence_is_read_and_withdrawn_and_the_queue_follows(box):
    first, second = pending(box)
    with small_terminal(box) as terminal:
        terminal.wait_for("[?] keys")
        terminal.press("v")
        screen = terminal.wait_for("withdraw it")
        assert all(part in screen for part in ("1 of 2", "evidence 1 of", first["title"], "All tests pass", "1 failed"))
        terminal.press("n")
        terminal.wait_for("evidence 2 of")
        terminal.press("q")
        terminal.wait_for("[a]pprove")
        terminal.press("s")
        terminal.wait_for("2 of 2 ·")
        terminal.press("v")
        terminal.wait_for("I told you")
        terminal.press("x")
        assert re.search(r"moodloop wrong \w+ --undo", terminal.wait_for("That was the last one"))
        assert second["id"] not in statuses(box)
        terminal.press("u")
        assert second["title"] in terminal.wait_for("2 of 2 ·")
    assert statuses(box)[second["id"]] == "pending"


def test_a_pipe_can_withdraw_evidence_and_goes_on_with_what_is_left(box):
    _, second = pending(box)
    shown = box.run("review", stdin="s\nv\nq\nu\nv\nx\nq\n").stdout
    assert "I told you" in shown
    assert f"1 of 1 · {second['id']}" in shown
    assert statuses(box) == {second["id"]: "pending"}


def test_undo_takes_back_withdrawals_and_decisions_in_the_order_they_were_made(box):
    first, second = pending(box)
    before = box.json("stats")["patterns"]
    box.run("review", stdin="d\nv\nx\nu\nq\n")
    assert statuses(box) == {first["id"]: "deferred", second["id"]: "pending"}
    assert [row["said"] for row in box.json("stats")["patterns"]] == [row["said"] for row in before]
    assert f"1 of 1 · {second['id']}" in box.run("review", stdin="v\nx\nu\nq\n").stdout.partition("Restored")[2]


def test_undo_goes_back_through_a_decision_and_then_the_withdrawal_before_it(box):
    pending(box)
    before = box.json("stats")["patterns"]
    done = box.run("review", stdin="v\nx\nd\nu\nu\nu\nq\n")
    assert done.stdout.index("is pending again") < done.stdout.index("Restored")
    assert done.stderr.count("nothing to undo") == 1
    assert box.json("stats")["patterns"] == before


@needs_terminal
def test_without_colour_each_proposal_still_has_the_screen_to_itself(box):
    pending(box)
    with Terminal(["moodloop", "review"], box.env | {"NO_COLOR": "1"}, box.project, rows=100) as terminal:
        terminal.press("s")
        assert "1 of 2" not in terminal.wait_for("2 of 2 ·")


@needs_terminal
def test_a_dumb_terminal_gets_all_of_it_and_is_never_cleared(box):
    pending(box)
    with Terminal(["env", "TERM=dumb", "moodloop", "review"], box.env, box.project, rows=200) as terminal:
        terminal.press("s")
        assert "1 of 2" in terminal.wait_for("2 of 2 ·")


@needs_terminal
def test_a_rule_that_the_window_cannot_show_is_not_approved(box):
    pending(box)
    with Terminal(["moodloop", "review"], box.env, box.project, columns=50, rows=5) as terminal:
        terminal.wait_for("too small")
        for key in [*["Space"] * 20, "a"]:
            terminal.press(key)
        terminal.press_until("q", "0 approved")
    assert box.json("rules") == []


@needs_terminal
def test_a_review_can_be_suspended_and_a_rejection_called_off(box):
    pending(box)
    with Terminal(["sh", "-mc", "moodloop review; echo away; read _; fg"], box.env, box.project, rows=24) as terminal:
        terminal.press("C-z")
        terminal.wait_for("away")
        assert not terminal.reads_single_keys()
        terminal.type("\n")
        terminal.press("r")
        terminal.wait_for("Why?")
        terminal.tmux("send-keys", "C-c")
        terminal.wait_for("it was not rejected")
        terminal.press("q")
        terminal.wait_for("2 left pending")
