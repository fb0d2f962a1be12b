"""What has been done about a pattern: a rule, a proposal, or nothing yet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from moodloop.measure.rule_verdict import RuleVerdict, VerdictName
from moodloop.sense.instruction_lines import read_instruction_lines
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.sense.matches import pattern_of
from moodloop.sense.rule_labels import RuleLabeller
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE, Proposal
from moodloop.store.rules import ForLine, Rules
from moodloop.text.formatting import count, scope_name
from moodloop_hook.project import USER_SCOPE

State = Literal["rule", "pending", "noted", "deferred", "rejected", "retired", "none"]  # the first that holds is shown

_SENTENCES: dict[State, str] = {
    "rule": "Rule {id} is in force",
    "pending": "Proposal {id} is waiting",
    "noted": "Your instruction files say it",
    "deferred": "You deferred proposal {id}",
    "rejected": "You rejected proposal {id}",
    "retired": "You retired rule {id}",
    "none": "No rule or proposal yet",
}
_VERDICTS = {"no_change": "no change", "too_early": "too early to tell"}


@dataclass(frozen=True)
class Cover:
    state: State
    id: str | None
    verdict: VerdictName | None  # of a rule that was in force in the period
    projects: list[str]  # those of the pattern's that this is about

    @property
    def place(self) -> str:
        return scope_name(self.projects[0]) if len(self.projects) == 1 else count(len(self.projects), "project")

    def sentence(self, covers: Sequence["Cover"]) -> str:
        """`covers` are all those of its pattern. Two projects may have one name."""
        is_namesake = len(self.projects) == 1 and self.place in (each.place for each in covers[: covers.index(self)])
        place = f" in {'another ' * is_namesake}{self.place}" if len(covers) > 1 else ""
        verdict = f": {_VERDICTS.get(self.verdict, self.verdict)}" if self.verdict else ""
        return f"{_SENTENCES[self.state].format(id=self.id)}{place}{verdict}."


@dataclass(frozen=True)
class Remedy:
    """A rule, a proposal, or a line of an instruction file, which has no id."""

    state: State
    id: str | None
    pattern: str
    scope: str
    title: str
    rule: str
    verdict: VerdictName | None = None
    expect_key: str = ""  # by which the tallies know a rule's expectation
    cited: Sequence[str] = ()  # the ids of signals
    line: ForLine | None = None  # that a rule checks


def remedies_in(
    rules: Rules, proposals: Sequence[Proposal], verdicts: Mapping[str, RuleVerdict], projects: Iterable[str]
) -> list[Remedy]:
    """As they stand today, with rules in force first."""
    found, cited = [], {proposal.id: proposal.meta.signals for proposal in proposals}
    for rule in (*reversed(rules.active), *rules.retired):
        state: State = "rule" if rule in rules.active else "retired"
        verdict = verdicts[rule.id].name if state == "rule" and rule.id in verdicts else None
        title = rule.meta.title or rule.rule
        key = rule.meta.expect.key if rule.meta.expect else ""
        remedy = Remedy(state, rule.id, pattern_of(rule, rules), rule.scope, title, rule.rule, verdict, key)
        found.append(replace(remedy, line=rule.meta.for_line))
    for proposal in proposals:
        status, meta = proposal.status, proposal.meta
        if meta.action == "note" or (status != "applied" and meta.action not in CHANGES_A_RULE):
            state = "noted" if status == "applied" else status
            found.append(Remedy(state, proposal.id, meta.pattern, proposal.scope, proposal.title, proposal.rule))
    found = [replace(remedy, cited=cited.get(remedy.id or "", ())) for remedy in found]
    for scope in (USER_SCOPE, *projects):
        found += [Remedy("noted", None, line.pattern, scope, "", line.text) for line in read_instruction_lines(scope)]
    return sorted(found, key=lambda remedy: get_args(State).index(remedy.state))


def covers_of(
    pattern: str, rule: str, projects: set[str], remedies: Sequence[Remedy], labeller: RuleLabeller
) -> list[Cover]:
    """What covers the pattern, each project once. `rule` is its wording, since a rule may say it in other words."""
    covers, left = [], set(projects)
    test = plain_expectation(rule) if PatternKind.of(pattern) == PatternKind.STANDING_ORDER else None
    for remedy in remedies:
        has_its_test = test is not None and test.key == remedy.expect_key
        reached = {project for project in left if remedy.scope in (USER_SCOPE, project)}
        if reached and (has_its_test or labeller.says(remedy.pattern, remedy.rule, pattern, rule)):
            covers.append(Cover(remedy.state, remedy.id, remedy.verdict, sorted(reached)))
            left -= reached
    return covers + [Cover("none", None, None, sorted(left))] * bool(left)
