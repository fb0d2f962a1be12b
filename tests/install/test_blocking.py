"""The hook before a call is installed only while a rule needs it, and the person hears when a block cannot hold."""

import json

import pytest

from moodloop.cli.hosts import say_when_block_holds
from moodloop.hosts import HOSTS, installer
from moodloop.store.rules import load_rules
from support.files import snapshot
from support.rules import write_rule

STASH, LOCKFILE = {"never": {"command": "^git stash"}}, {"never": {"path": "*.lock"}}
VERIFY = {"after": {"path": "src/**"}, "then": {"command": "^make verify"}}
BEFORE_A_CALL = {
    "claude-code": "PreToolUse",
    "copilot-cli": "PreToolUse",
    "codex": "PreToolUse",
    "gemini-cli": "BeforeTool",
}


def settings(host):
    return installer(HOSTS[host]).edits()[0].path


def matchers(host):
    return [group["matcher"] for group in json.loads(settings(host).read_text())["hooks"].get(BEFORE_A_CALL[host], ())]


def block_rows(box):
    rows = box.json("doctor", expect=None)
    return {row["name"]: f"{row['detail']}; {row['fix']}" for row in rows if row["name"].endswith("blocks")}


def test_the_hook_comes_with_a_blocking_rule_and_goes_with_it(box):
    untouched = snapshot(box)
    box.run("install", *HOSTS, "--yes")
    plain = snapshot(box)
    rule = write_rule(box, "a1", "Leave lockfiles alone.", expect=LOCKFILE, on_breach="block")
    waiting = block_rows(box)
    assert set(waiting) == {f"{host} blocks" for host in BEFORE_A_CALL}
    assert "(a1) cannot deny a call yet; run `moodloop install codex`, then restart Codex" in waiting["codex blocks"]

    assert "Gemini CLI: for blocks to take effect, restart" in box.run("install", "--yes").stdout
    assert {host: matchers(host) for host in BEFORE_A_CALL} == {
        "claude-code": ["Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"],
        "copilot-cli": ["Bash|Edit|Write"],
        "codex": ["Bash", "apply_patch"],
        "gemini-cli": ["invoke_agent", "run_shell_command|replace|write_file"],
    }
    assert block_rows(box) == {}
    assert "Already connected" in box.run("install").stdout

    text = rule.read_text()
    rule.unlink()
    assert "no rule needs it" in block_rows(box)["claude-code blocks"]
    box.run("install", "--yes")
    assert snapshot(box) == plain

    rule.write_text(text)
    box.run("install", "--yes")
    box.run("uninstall")
    assert snapshot(box) == untouched


def test_codex_gets_it_after_every_group_that_it_may_have_trusted(box):
    box.run("install", "codex", "--yes")
    before = json.loads(settings("codex").read_text())
    before["hooks"]["PreToolUse"].append({"matcher": "apply_patch", "hooks": [{"type": "command", "command": "mine"}]})
    settings("codex").write_text(json.dumps(before))
    write_rule(box, "a1", "Leave lockfiles alone.", expect=LOCKFILE, on_breach="block")
    box.run("install", "codex", "--yes")
    after = json.loads(settings("codex").read_text())
    assert after["hooks"]["PreToolUse"].pop()["matcher"] == "apply_patch"
    assert after == before


def test_the_person_hears_where_each_kind_of_block_cannot_hold_yet(box, home, capsys):
    def said(expect, on_breach="block"):
        write_rule(box, "a1", "Take care.", expect=expect, on_breach=on_breach)
        say_when_block_holds(home, load_rules(home).active[0])
        return " ".join(capsys.readouterr().out.split())

    def hosts_to_install(*rule):
        text = said(*rule)
        return [host for host in BEFORE_A_CALL if f"`moodloop install {host}`" in text]

    assert "until `moodloop install` has connected an agent" in said(VERIFY)
    box.run("install", *HOSTS, "--yes")
    assert said(STASH, "remind") == ""
    assert said(VERIFY).startswith("The block cannot take effect in Codex yet: the hooks are not trusted")
    assert hosts_to_install(VERIFY) == []
    assert hosts_to_install(STASH) == hosts_to_install(VERIFY | {"before": {"command": "^git push"}})
    assert hosts_to_install(STASH) == ["claude-code", "copilot-cli", "gemini-cli"]
    assert hosts_to_install(LOCKFILE) == list(BEFORE_A_CALL)


@pytest.mark.parametrize(
    ("fields", "said"),
    [({"expect": {"never": {"command": "(npm"}}}, "never.command"), ({"on_breach": "block"}, "blocks nothing")],
)
def test_doctor_names_a_rule_that_was_edited_into_one_that_cannot_hold(box, fields, said):
    rule = write_rule(box, "a1", "Use pnpm.", **fields)
    (row,) = (row for row in box.json("doctor", expect=1) if row["name"] == "rules")
    assert rule.name in row["detail"]
    assert said in row["detail"]
