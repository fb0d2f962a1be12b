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
    with Terminal(["moodloop", "review"], box.env | {"EDITOR": editor}, box.project, rows=200) as terminal:
        card = terminal.wait_for("[a]pprove")
        assert all(part in card for part in ("1 of 2", first["title"], "Scope     ~/shop", "tokens"))
        terminal.press("a")
        terminal.wait_for("2 of 2")
        assert len(box.json("rules")) == 1

        terminal.press("u")
        terminal.wait_for("is pending again")
        assert box.json("rules") == []

        terminal.press("e")
        terminal.wait_for("Say so.")
        terminal.press("w")
        terminal.wait_for("Scope     every project")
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
