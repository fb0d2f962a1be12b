"""What has been released keeps working. Add to these lists; never take from them."""

import json
import shutil

import click
import pytest

from support.commands import every_command
from support.sandbox import ROOT

FLAGS = {
    "approve": "--scope --reason --yes -y --on-breach",
    "audit": "--project --all --patch --model --no-model --dry-run --json",
    "completion": "",
    "config": "--json",
    "daemon": "",
    "defer": "--until",
    "demo": "",
    "doctor": "--json",
    "edit": "",
    "export": "--project",
    "feelings": "--diff --proposal --json",
    "forget": "--yes -y",
    "install": "--yes -y --analytics --no-analytics",
    "learn": "--dry-run --json --model --no-model --project --score-all",
    "list": "--status --project --json",
    "mood allow": "--session",
    "mood clear": "--yes -y",
    "mood disable-analytics": "",
    "mood enable-analytics": "",
    "mood off": "--session",
    "mood on": "--session",
    "mood proposals": "--json",
    "mood rule": "--json",
    "mood rules": "",
    "mood approve": "--on-breach --seen --yes -y",
    "mood reject": "",
    "mood retire": "",
    "mood rate": "--session",
    "mood show": "--session",
    "mood undo": "--session",
    "mood why": "--session",
    "mood wrong": "--session --undo --for",
    "wrong": "--session --undo --for",
    "projects": "--json",
    "projects merge": "",
    "quality": "--json",
    "reject": "--reason",
    "report": "--project --since --until --output -o",
    "retire": "--reason --yes -y",
    "review": "--project",
    "rules": "--project --json",
    "rules add": "--scope --on-command --on-path --on-event --yes -y --expect --no-expect --on-breach",
    "rules set": "--expect --no-expect --on-breach --yes -y",
    "score messages": "--model",
    "score turns": "--model --expect",
    "service install": "",
    "service status": "",
    "service uninstall": "",
    "sessions": "--project --since --until --all --json",
    "complaints": "--project --since --until --all --json",
    "show": "--json --all",
    "stats": "--project --since --until --json",
    "status": "--json",
    "tree": "",
    "uninstall": "--yes -y",
    "why": "--all",
}

PROPOSAL = "id status title rule scope basis sessions path action trigger expect expectation on_breach for_line"
GROUP = "name sessions turns complaints paradoxes mood tagged tag_accuracy"
# A dot goes into an object, or into the first item of an array.
FIELDS = {
    "audit README.md --no-model --json": "file line text tokens status applied broken detail last_line expect written "
    "examples other may_go proposal",
    "complaints --json": "id timestamp host session_id turn_id project rating source kind cause excerpt",
    "config --json": "v analytics mood_tag keep_excerpts retention_days desktop_notice proposals.observed_occurrences "
    "proposals.observed_sessions proposals.said_sessions proposals.max_pending quality.enabled model.backend "
    "model.name model.command model.base_url model.api_key_env model.timeout_seconds model.calls_per_run "
    "model.calls_per_day light_model",
    "doctor --json": "name status detail fix",
    "feelings --json": "failed skipped suggestions.lens suggestions.severity suggestions.title suggestions.place "
    "suggestions.rationale suggestions.suggested_change",
    "learn --dry-run --json": "sessions added.mood added.ratings added.instructions added.quality bad_lines unscored "
    "new_proposals pending prompts drafting_prompts sessions_left_to_score",
    "list --json": PROPOSAL,
    "mood proposals --json": "id title text can_block must_block seen",
    "projects --json": "project remotes folders sessions rules",
    "quality cart.py --json": "file score skipped violations.check violations.line",
    "rules --json": "id rule scope path verdict approved trigger expect on_breach measured_by applied broken stopped",
    "score messages rows.jsonl": "id kind rating source cause",
    "score turns rows.jsonl": "id findings paradox self_report heuristic.joy heuristic.frustration "
    "heuristic.desperation",
    "sessions --json": "id host project first_turn last_turn turns findings complaints",
    "show 6a95 --json": f"{PROPOSAL} body",
    "show 6a95 --all --json": "evidence.id evidence.session_id evidence.turn_id evidence.timestamp evidence.summary",
    "stats --json": "first last sessions turns complaints paradoxes praised unscored trend.unit trend.points causes "
    "findings models projects proposals tag rules.id rules.rule rules.scope rules.approved rules.retired "
    "rules.verdict rules.before rules.after rules.ratio_interval rules.expect rules.on_breach rules.measured_by "
    "rules.applied rules.broken rules.stopped unmatched patterns.pattern patterns.title patterns.said patterns.seen "
    "patterns.sessions patterns.last patterns.covers quality.edits quality.mean quality.lowest quality.flawed "
    "quality.violations quality.languages unscored_sessions trend.points.start trend.points.turns "
    "trend.points.complaints trend.points.paradoxes proposals.proposed proposals.pending proposals.applied "
    "proposals.rejected proposals.deferred proposals.delivered proposals.helping tag.verdict tag.turns tag.complaints "
    "tag.heuristic_auc tag.with_tag_auc tag.gain_interval rules.before.sessions rules.before.turns rules.before.hits "
    "patterns.covers.state patterns.covers.id patterns.covers.verdict patterns.covers.projects "
    + " ".join(f"{group}.{field}" for group in ("models", "projects") for field in GROUP.split()),
    "status --json": "home daemon.running daemon.pid backlog signals.mood signals.ratings signals.instructions "
    "signals.quality bad_lines proposals.pending proposals.applied proposals.rejected proposals.deferred rules "
    "last_analysis",
}
SUGGESTION = {"severity": "low", "title": "Say why", "rationale": "It hides errors.", "suggested_change": "Log it."}


def test_every_released_command_and_flag_is_there_and_every_present_one_is_pinned():
    present = {
        name: {flag for p in command.params if isinstance(p, click.Option) for flag in p.opts + p.secondary_opts}
        for name, command in every_command().items()
        if name not in ("mood", "score", "service")
    }
    assert present == {name: set(flags.split()) for name, flags in FLAGS.items()}


@pytest.mark.parametrize("command", FIELDS)
def test_every_released_json_field_is_there(box, command):
    shutil.copytree(ROOT / "tests/compatibility/format-1", box.state)
    answer = json.dumps(json.dumps({"suggestions": [SUGGESTION]}))
    box.configure(f'[model]\nbackend = "command"\ncommand = ["echo", {answer}]\n')
    shutil.rmtree(box.project / ".git")
    (box.project / "README.md").write_text("# Shop\n\nIt sells tea.\n")
    (box.project / "cart.py").write_text("try:\n    pay()\nexcept Exception:\n    pass\n")
    (box.project / "rows.jsonl").write_text('{"id": "1", "text": "no", "steps": []}\n')
    printed = json.loads(box.run(*command.split()).stdout)
    for field in FIELDS[command].split():
        value = printed
        for key in field.split("."):
            value = value[0] if isinstance(value, list) else value
            assert key in value, field
            value = value[key]
