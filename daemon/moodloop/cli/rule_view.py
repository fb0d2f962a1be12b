"""How a rule's counts and verdict are shown, by `rules`, `why`, `stats` and `demo` alike."""

from typing import TYPE_CHECKING

from moodloop.cli.output import say
from moodloop.text.formatting import count

if TYPE_CHECKING:
    from moodloop.measure.rule_verdict import RuleVerdict
    from moodloop.store.rules import ForLine, Rule

VERDICT_COLOURS = {"helping": "green", "worse": "red"}


def print_verdict(rule: "Rule", verdict: "RuleVerdict") -> None:
    """Prints it indented, to stand under a line that begins with the rule's id."""
    indent, summary = " " * (len(rule.id) + 2), verdict.summary
    if rule.meta.expect:
        say(rule.meta.expect.sentence(), f"{indent}Expects    ")
        stopped = f"; stopped {count(verdict.stopped, 'time')}" if verdict.stopped else ""
        say(rule.meta.on_breach + stopped, f"{indent}On breach  ")
    if verdict.measured_by == "steps":
        say(verdict.before.kept, f"{indent}Before     ")
        say(verdict.after.kept, f"{indent}Since      ")
        summary = "; ".join(verdict.notes)
    say(f"{verdict.name}: {summary}", indent, fg=VERDICT_COLOURS.get(verdict.name))


def only_for_hosts(line: "ForLine | None") -> str:
    """What follows a scope where a line's file is loaded by only some hosts, and else ""."""
    if not (line and line.hosts):
        return ""
    from moodloop.hosts import HOSTS, listed

    titles = [HOSTS[name].title if name in HOSTS else name for name in line.hosts]
    return f", only in {listed(titles, 'and')}"


def line_as_json(line: "ForLine | None") -> dict[str, object] | None:
    return line.model_dump(mode="json", include={"file", "number", "hosts"}) if line else None


def verdict_as_json(rule: "Rule", verdict: "RuleVerdict") -> dict[str, object]:
    """The fields that `rules` and `stats` share. With no expectation there is no turn that it applied to."""
    by_steps = verdict.measured_by == "steps"
    return {
        "verdict": verdict.name,
        "measured_by": verdict.measured_by,
        "expect": rule.meta.expect and rule.meta.expect.plain,
        "on_breach": rule.meta.on_breach,
        "applied": verdict.after.turns if by_steps else 0,
        "broken": verdict.after.hits if by_steps else 0,
        "stopped": verdict.stopped,
    }
