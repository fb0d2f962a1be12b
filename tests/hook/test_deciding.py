"""Rules that are made and decided on inside a host, and what counts as proof that a person typed them."""

import json
import subprocess

import pytest

from moodloop.store.proposals import load_proposals
from support.files import put
from support.hooks import HOSTS, Hooked, context_of
from support.rules import write_rule

pytestmark = pytest.mark.usefixtures("no_worker")

RULE = "Never run git push --force."
TERMINAL = {
    "CLAUDE_CODE_ENTRYPOINT": "cli",
    "CLAUDE_CODE_SESSION_ATTENDED": "1",
    "CLAUDE_CODE_CHILD_SESSION": "1",
    "AI_AGENT": "claude-code_2-1-358_harness",
}
AWKWARD = '--force  isn\'t "safe": keep $HOME, `id` and $(date);\nand a second line with a \\ too.'


class Typing(Hooked):
    """Sends what Claude Code and Pi send for a command that is typed into their terminal."""

    def __init__(self, box, host):
        super().__init__(box, host)
        if host == "claude-code":
            (box.home / ".claude").mkdir()
            box.run("install", host, "--yes")
        box.env |= TERMINAL if host == "claude-code" else {"PI_CODING_AGENT": "true", "AI_AGENT": "pi"}

    def command(self, text, mode="tui"):
        if self.host == "pi":
            return self.send("command", prompt=text, mode=mode, typed=True)["reply"]
        return (self.send("prompt", prompt=text) or self.send("UserPromptExpansion", prompt=text))["reason"]

    def dialog(self, text, mode="tui"):
        return self.send("command", prompt=text, mode=mode, typed=True, has_dialog=True)


def rules(box):
    return [path.read_text() for path in box.state.glob("rules/*.md")]


def waiting(box):
    return box.json("mood", "proposals")


def propose(box):
    Hooked(box, "codex", "other").command(f"$mood rule {RULE}")
    return waiting(box)[0]["id"]


@pytest.mark.parametrize("host", ["claude-code", "pi"])
def test_a_typed_rule_is_in_the_next_request_word_for_word_until_it_is_retired(box, host):
    session = Typing(box, host)
    session.begin()
    rule_id = session.command(f"/mood rule {AWKWARD}").split()[1]
    assert AWKWARD in session.prompt()
    assert rule_id in session.command("/mood rules")
    session.command(f"/mood retire {rule_id}")
    assert rules(box) == []


@pytest.mark.parametrize("host", ["claude-code", "pi"])
def test_a_typed_approval_is_in_the_next_request(box, host):
    proposal_id, session = propose(box), Typing(box, host)
    assert RULE not in session.begin()
    assert RULE in session.command("/mood review")
    session.command(f"/mood approve {proposal_id}")
    assert RULE in session.prompt()


def test_the_reason_for_a_rejection_is_passed_whole(box, home):
    proposal_id = propose(box)
    Typing(box, "pi").command(f'/mood reject {proposal_id} --help isn\'t `it`, "$HOME" is')
    assert load_proposals(home).by_id[proposal_id].meta.reason == '--help isn\'t `it`, "$HOME" is'


@pytest.mark.parametrize("host", HOSTS)
def test_with_no_proof_a_rule_is_only_proposed_whatever_the_client_inherited(box, host):
    write_rule(box, "a1", RULE)
    in_force = rules(box)
    box.env |= {"MOODLOOP_TYPED": "1", "MOODLOOP_DECIDES_HERE": "1"}
    session, mood = Hooked(box, host), "$mood" if host == "codex" else "/mood"
    assert "No rule was made" in session.command(f"{mood} rule {AWKWARD}")
    (proposal,) = waiting(box)
    assert AWKWARD in proposal["text"]
    for words in ("approve {} --on-breach remind", "reject {} it is not needed", "retire a1", "wrong {}"):
        assert "only a person decides" in session.command(f"{mood} {words.format(proposal['id'])}")
    assert (rules(box), waiting(box)) == (in_force, [proposal])


@pytest.mark.parametrize(
    "variables",
    [
        {"CLAUDE_CODE_SESSION_ATTENDED": "0"},
        {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"},
        {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"},
        {"CODEX_THREAD_ID": "t1"},
        {"AI_AGENT": "claude-code_2-1-358_agent"},
    ],
    ids=str,
)
def test_an_expansion_proves_nothing_outside_a_persons_terminal(box, variables):
    session = Typing(box, "claude-code")
    box.env |= variables
    assert "No rule was made" in session.send("UserPromptExpansion", prompt=f"/mood rule {RULE}")["reason"]
    assert rules(box) == []


@pytest.mark.parametrize(("inherited", "made"), [({}, 1), ({"CLAUDE_CODE_CHILD_SESSION": "1"}, 0)])
def test_a_claude_code_that_another_started_on_a_terminal_is_no_person(box, inherited, made):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=box.env | inherited) as client:
        session = Typing(box, "claude-code")
        box.env["CLAUDE_PID"] = str(client.pid)
        session.command(f"/mood rule {RULE}")
    assert (len(rules(box)), len(waiting(box))) == (made, 1 - made)


@pytest.mark.parametrize("folder", ["home", "project"])
def test_a_command_file_that_the_model_may_invoke_proves_nothing(box, folder):
    session = Typing(box, "claude-code")
    put(getattr(box, folder), {".claude/commands/mood.md": "Ask moodloop."})
    assert "No rule was made" in session.send("UserPromptExpansion", prompt=f"/mood rule {RULE}")["reason"]


def test_an_install_that_has_no_expansion_event_only_proposes(box):
    session = Typing(box, "claude-code")
    settings = json.loads((path := box.home / ".claude/settings.json").read_text())
    del settings["hooks"]["UserPromptExpansion"]
    path.write_text(json.dumps(settings))
    assert "No rule was made" in session.command(f"/mood rule {RULE}")


def test_a_scheduled_rule_is_only_proposed_and_a_typed_one_counts_afterwards(box):
    session, transcript = Typing(box, "claude-code"), box.root / "s1.jsonl"
    session.common["transcript_path"] = str(transcript)
    fired = json.dumps({"type": "system", "subtype": "scheduled_task_fire", "prompt": f"/mood rule {RULE}"})
    transcript.write_text(f"{fired}\n")
    answer = session.command(f"/mood rule {RULE}")
    assert (rules(box), len(waiting(box))) == ([], 1)
    transcript.write_text(f"{fired}\n{json.dumps({'type': 'system', 'content': answer})}\n")
    assert session.command(f"/mood rule {RULE}").startswith("Added")


@pytest.mark.parametrize(("mode", "variables"), [("rpc", {}), ("print", {}), ("tui", {"PI_SESSION_ID": "outer"})])
def test_pi_offers_no_dialog_and_takes_no_decision_outside_a_persons_terminal(box, mode, variables):
    proposal_id, session = propose(box), Typing(box, "pi")
    box.env |= variables
    assert "proposals" not in session.dialog("/mood proposals", mode)
    assert "Nothing was done" in session.command(f"/mood approve {proposal_id}", mode)
    assert "No rule was made" in session.command("/mood rule Always write the tests first.", mode)
    assert rules(box) == []


def test_a_command_that_another_extension_sends_to_pi_decides_nothing(box):
    proposal_id, session = propose(box), Typing(box, "pi")
    for words in (f"approve {proposal_id}", "rule Always write the tests first."):
        assert "only a person" in session.send("command", prompt=f"/mood {words}", mode="tui", typed=False)["reply"]
    assert (rules(box), len(waiting(box))) == ([], 2)


def test_an_extension_that_does_not_tell_who_sent_a_command_decides_nothing(box):
    assert "No rule was made" in Typing(box, "pi").send("command", prompt=f"/mood rule {RULE}", mode="tui")["reply"]


def test_pis_dialog_is_given_the_exact_text_or_else_a_reply_that_says_why_not(box):
    session = Typing(box, "pi")
    assert session.dialog("/mood review")["reply"] == "No proposal is waiting."
    assert "no correction" in session.dialog("/mood rule")["reply"]
    session.command(f"/mood rule {RULE}", "print")
    assert session.dialog("/mood review") == {"proposals": waiting(box)}
    (proposal,) = waiting(box)
    session.dialog(f"/mood approve {proposal['id']} --seen {proposal['seen']} --on-breach block")
    answer = session.send("input", prompt="", mode="tui")
    assert RULE in context_of(answer)
    assert answer["blocks"]


def test_gemini_clis_command_file_comes_before_what_was_typed(box):
    Hooked(box, "gemini-cli").command(f"/mood\n\n/mood rule {AWKWARD}")
    assert AWKWARD in waiting(box)[0]["text"]


def test_asking_for_help_makes_no_rule(box):
    assert "Usage:" in Typing(box, "pi").command("/mood rule --help")
    assert rules(box) == []


def test_a_long_rule_is_refused_and_never_cut_short(box):
    assert Typing(box, "pi").command(f"/mood rule Be brief.{' ' * 5000}{'And more. ' * 2000}").startswith("Error")
    assert rules(box) == []
