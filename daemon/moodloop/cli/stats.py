"""`stats` and `report`."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moodloop.cli.options import chosen_history, project_option, since_option, until_option
from moodloop.cli.output import json_option, print_json, say, short_path, warn, width
from moodloop.cli.rule_view import VERDICT_COLOURS, print_verdict, verdict_as_json
from moodloop.cli.screen import paged
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.text.formatting import count, one_line, per_hundred, scope_name

if TYPE_CHECKING:
    from moodloop.measure.edit_scores import EditScores
    from moodloop.measure.rule_verdict import RuleVerdict
    from moodloop.measure.stats import Stats
    from moodloop.store.rules import Rule

_BLOCKS = "▁▂▃▄▅▆▇█"
_LEGEND = (
    "A paradox is a reply that the evidence contradicts. Mood is joy, frustration and desperation, from 0 to 1, and "
    "Accuracy is how well the model's own mood tag agrees."
)
_PATTERNS_SHOWN = 8
_VIOLATIONS_SHOWN = 3


@click.command()
@project_option
@since_option
@until_option
@json_option
def stats_command(project: str | None, since: datetime | None, until: datetime | None, as_json: bool) -> None:
    """Show what you keep saying, and whether rules help.

    \b
    Example:
      moodloop stats --project . --since 2026-03-01
    """
    from msgspec import to_builtins

    from moodloop.measure.stats import gather_stats

    home = Home.from_environment()
    stats = gather_stats(home, chosen_history(home, project, since, until))
    if as_json:
        print_json(to_builtins(_as_json(stats)))
    elif stats.overall.turns:
        with paged():
            _print_stats(stats)
    else:
        where = " for this project and period" if project or since or until else " yet"
        say(f"No turn has been recorded{where}. `moodloop learn` reads your agent's past sessions.")
    warn(*stats.problems)


@click.command()
@project_option
@since_option
@until_option
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write it, or - for stdout. By default, report.html in the state folder.",
)
def report_command(project: str | None, since: datetime | None, until: datetime | None, output: Path | None) -> None:
    """Write the statistics as one HTML file, with charts.

    \b
    Example:
      moodloop report --project . --output ~/report.html
    """
    from moodloop.audit.for_report import audits_for_report
    from moodloop.measure.report import render_report

    home = Home.from_environment()
    wanted = chosen_history(home, project, since, until)
    audits, problems = audits_for_report(home, wanted)
    warn(*problems)
    page = render_report(home, wanted, audits)
    if output == Path("-"):
        click.echo(page.encode())
        return
    if output:
        output.write_text(page, encoding="utf-8")
    else:
        write_atomically(output := home.root / "report.html", page)
    say(f"Wrote {short_path(output)}")


def _print_stats(stats: "Stats") -> None:
    from moodloop.sense.display import describe

    overall, funnel = stats.overall, stats.funnel
    where = scope_name(stats.projects[0].name) if len(stats.projects) == 1 else count(len(stats.projects), "project")
    size = f"{count(overall.sessions, 'session')}, {count(overall.turns, 'turn')}"
    say(f"{where}, {stats.first} to {stats.last}: {size}", bold=True)
    click.echo()
    _print_patterns(stats)
    click.echo()
    lines = {
        "Complaints": (overall.complaints, [point.complaints / point.turns for point in stats.trend]),
        "Paradoxes": (overall.paradoxes, [point.paradoxes / point.turns for point in stats.trend]),
        "Praise": (stats.praised, []),
    }
    for name, (number, rates) in lines.items():
        figure = f"{per_hundred(number, overall.turns)} per 100 turns ({number:,})"
        say(f"{figure:<26}{_sparkline(rates, stats.unit)}", name.ljust(12))
    if stats.unscored:
        say(f"{count(stats.unscored, 'message')}, in a language that moodloop cannot rate", "Unrated     ")
    say(_quality(stats.quality), "Quality     ")
    if stats.unscored_sessions:
        waiting = count(stats.unscored_sessions, "session")
        say(f"The edits of {waiting} are not scored yet: `moodloop learn --score-all`.", " " * 12)
    say("\n".join(f"{describe(name)} ({n:,})" for name, n in stats.findings.items()) or "none", "Findings    ")
    say(_listing({name: number for name, number in funnel.items() if number}), "Proposals   ")
    say(stats.tag.summary, "Mood tag    ")
    click.echo()
    _print_models(stats)
    for rule, verdict in stats.rules:
        click.echo()
        retired = " (retired)" if rule.meta.retired else ""
        say(one_line(rule.meta.title or rule.rule, 68 - len(retired)) + retired, f"{rule.id}  ", bold=True)
        print_verdict(rule, verdict)
    click.echo()
    say(_LEGEND + " A verdict is evidence, not proof." * bool(stats.rules), dim=True)


def _print_patterns(stats: "Stats") -> None:
    row = "{:>4}  {:>4}  {:>8}  {:<10}  ".format
    if stats.patterns:
        click.secho(row("Said", "Seen", "Sessions", "Last") + "What you keep saying", bold=True)
    else:
        say("Nothing that you said or the agent did has been found in more than one session.")
    for pattern in stats.patterns[:_PATTERNS_SHOWN]:
        figures = row(pattern.said or "-", pattern.seen or "-", pattern.sessions, str(pattern.last or "-"))
        say(pattern.title, figures, bold=True)
        for cover, sentence in pattern.cover_lines():
            colour = "yellow" if cover.state == "pending" else VERDICT_COLOURS.get(cover.verdict or "")
            say(sentence, " " * len(figures), fg=colour)
    notes = ["Said counts your messages, and Seen the turns whose steps showed it."] * bool(stats.patterns)
    if rest := stats.patterns[_PATTERNS_SHOWN:]:
        notes.append(f"`moodloop report` has {count(len(rest), 'more pattern')}.")
    if stats.unmatched:
        notes.append(f"Complaints that fit no pattern: {stats.unmatched:,} of {stats.overall.complaints:,}.")
        notes += ["A model would find more: see `moodloop learn --help`."] * (not stats.read_by_model)
    if notes:
        say(" ".join(notes), dim=True)


def _quality(scores: "EditScores") -> str:
    from moodloop.measure.edit_scores import check_label

    if not scores.edits:
        return "No edit was scored."
    mean = f"{scores.mean:.2f} out of 10 over {count(scores.edits, 'scored edit')}; the lowest is {scores.lowest:.1f}."
    commonest = [f"{check_label(name)} ({number:,})" for name, number in scores.violations.items()][:_VIOLATIONS_SHOWN]
    added = f"{count(scores.flawed, 'edit')} added a violation, most often: {', '.join(commonest)}."
    return f"{mean}\n{added}" if scores.flawed else mean


def _print_models(stats: "Stats") -> None:
    room = max(min(width(), 80) - 57, 12)
    row = f"{{:<{room}}} {{:>7}} {{:>11}} {{:>10}} {{:>15}} {{:>9}}".format
    click.secho(row("Model", "Turns", "Complaints", "Paradoxes", "Mood j/f/d", "Accuracy"), bold=True)
    for model in stats.models:
        mood = model.mood and f"{model.mood.joy:.2f} {model.mood.frustration:.2f} {model.mood.desperation:.2f}"
        rates = (f"{per_hundred(number, model.turns)}%" for number in (model.complaints, model.paradoxes))
        accuracy = f"{model.tag_accuracy:.0%}" if model.tagged else "no tag"
        click.echo(row(one_line(model.name, room), f"{model.turns:,}", *rates, mood, accuracy))


def _sparkline(rates: Sequence[float], unit: str) -> str:
    shown = rates[-30:]
    if len(shown) < 3 or not any(shown):
        return ""
    return "".join(_BLOCKS[math.ceil(rate / max(shown) * (len(_BLOCKS) - 1))] for rate in shown) + f" by {unit}"


def _listing(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none"


def _as_json(stats: "Stats") -> dict[str, object]:
    overall = stats.overall
    return {
        "first": stats.first,
        "last": stats.last,
        "sessions": overall.sessions,
        "turns": overall.turns,
        "complaints": overall.complaints,
        "paradoxes": overall.paradoxes,
        "praised": stats.praised,
        "unscored": stats.unscored,
        "patterns": stats.patterns,
        "unmatched": stats.unmatched,
        "quality": stats.quality,
        "unscored_sessions": stats.unscored_sessions,
        "trend": {"unit": stats.unit, "points": stats.trend},
        "causes": stats.causes,
        "findings": stats.findings,
        "models": stats.models,
        "projects": stats.projects,
        "proposals": stats.funnel,
        "rules": [_rule_as_json(rule, verdict) for rule, verdict in stats.rules],
        "tag": stats.tag,
    }


def _rule_as_json(rule: "Rule", verdict: "RuleVerdict") -> dict[str, object]:
    bounds = verdict.interval and [round(bound, 3) if math.isfinite(bound) else None for bound in verdict.interval]
    return {
        "id": rule.id,
        "rule": rule.rule,
        "scope": rule.scope,
        "approved": rule.meta.approved,
        "retired": rule.meta.retired,
        **verdict_as_json(rule, verdict),
        "before": verdict.before,
        "after": verdict.after,
        "ratio_interval": bounds,
    }
