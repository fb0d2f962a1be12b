"""People copy, move and reformat the files. A decision must neither fail on that nor destroy it."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pytest
import yaml

from moodloop.store.rules import load_rules
from support.stories import pending


@pytest.fixture
def proposal(box):
    return pending(box)[0]


@pytest.fixture
def rule_file(box):
    box.run("rules", "add", "Use tabs.")
    return Path(box.json("rules")[0]["path"])


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path.read_text()


@pytest.mark.parametrize(
    "reformat",
    [lambda front: textwrap.indent(front, "  "), lambda front: json.dumps(yaml.load(front, yaml.BaseLoader)) + "\n"],
    ids=["indented", "as JSON"],
)
def test_reformatted_front_matter_survives_an_approval(box, proposal, reformat):
    path = Path(proposal["path"])
    front = re.match(r"---\n(.*?\n)---\n", path.read_text(), re.S)[1]
    rewrite(path, front, reformat(front))
    box.run("approve", proposal["id"], "--yes")
    assert [applied["rule"] for applied in box.json("list", "--status", "applied")] == [proposal["rule"]]


def test_a_decided_proposal_that_was_copied_back_can_be_decided_again(box, proposal):
    box.run("reject", proposal["id"])
    shutil.copy(next(box.state.glob("proposals/rejected/*")), proposal["path"])
    box.run("reject", proposal["id"])
    assert proposal["id"] not in [other["id"] for other in box.json("list")]


@pytest.mark.parametrize("header", ["v: 2\n", "v: 1\ntitle: [\n"], ids=["newer", "broken"])
def test_a_rule_file_that_is_not_understood_is_never_overwritten(box, rule_file, header):
    saved = rewrite(rule_file, "v: 1\n", header)
    assert rule_file.name in box.run("rules", "add", "Use tabs.", expect=1).stderr
    assert rule_file.read_text() == saved


def test_adding_a_rules_first_wording_again_keeps_the_edited_one(box, rule_file):
    rewrite(rule_file, "\nUse tabs.", "\nIndent Makefiles with tabs.")
    for _ in range(2):
        box.run("rules", "add", "Use tabs.")
    assert sorted(rule["rule"] for rule in box.json("rules")) == ["Indent Makefiles with tabs.", "Use tabs."]


def test_a_copied_rule_that_kept_its_id_is_named(box, rule_file):
    copy = Path(shutil.copy(rule_file, rule_file.with_stem(f"{rule_file.stem} copy")))
    rewrite(copy, "\nUse tabs.", "\nUse pnpm.")
    listed = box.run("rules", "--json")
    assert [rule["rule"] for rule in json.loads(listed.stdout)] == ["Use tabs."]
    assert "an id of its own" in " ".join(listed.stderr.split())


@pytest.mark.parametrize("spelling", ["~/shop", "{project}/"])
def test_a_scope_may_be_spelled_as_in_a_shell(box, rule_file, spelling):
    rewrite(rule_file, f"scope: {box.project}", f"scope: {spelling.format(project=box.project)}")
    assert box.json("rules")[0]["scope"] == str(box.project)


def test_a_proposal_whose_scope_names_no_folder_needs_another(box, proposal):
    rewrite(Path(proposal["path"]), f"scope: {box.project}", "scope: project")
    assert "--scope" in box.run("approve", proposal["id"], "--yes", expect=1).stderr
    box.run("approve", proposal["id"], "--yes", "--scope", "user")


def test_a_rule_is_retired_by_moving_its_file(box, rule_file):
    (rule_file.parent / "retired").mkdir()
    rule_file.rename(rule_file.parent / "retired" / rule_file.name)
    assert box.json("rules") == []
    assert "retired" in box.run("why", rule_file.name[:8]).stdout.lower()


def test_a_rule_that_was_replaced_is_not_said_to_be_back(box, proposal):
    box.run("approve", proposal["id"], "--yes")
    front = f"id: mine\nscope: user\napproved: 2026-03-31\nreplaces: '{proposal['id']}'"
    (box.state / "rules/mine.md").write_text(f"---\n{front}\n---\nBe exact.\n")
    assert "moodloop retire mine" in box.run("approve", proposal["id"], "--yes", expect=1).stderr


@pytest.mark.parametrize("reason", ["a\n---\n\nb: c", "a\u2028b\x85c", "caf\udce9"], ids=["lines", "breaks", "Latin-1"])
def test_no_reason_breaks_a_file(box, proposal, reason):
    box.run("approve", proposal["id"], "--yes", "--reason", reason)
    box.run("retire", proposal["id"], "--reason", reason)
    box.run("approve", proposal["id"], "--yes")
    assert len(box.json("rules")) == len(box.json("list", "--status", "applied")) == 1


@pytest.mark.parametrize(
    ("front", "told"),
    [
        ("id: mine\nscope: shop", "line 3: scope: write user, or a project's full path"),
        ("id: my-rule\nscope: user", "line 2: id: use only letters and digits"),
        ("id: mine\nscope: user\ntriger: {path: a}", "line 4: triger: unknown key; did you mean trigger?"),
    ],
)
def test_a_slip_that_would_leave_a_rule_idle_is_named(home, front, told):
    home.rules.mkdir(parents=True)
    (home.rules / "mine.md").write_text(f"---\n{front}\napproved: 2026-03-31\ntags: [own]\n---\nBe exact.\n")
    [problem] = load_rules(home).broken.values()
    assert told in problem
