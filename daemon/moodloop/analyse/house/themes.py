"""What may be a house rule, and the plainest case of one: orders that are alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from moodloop.analyse.house.grouping import Group, Mentions, group_directives
from moodloop.analyse.thresholds import sessions_of, weight_in_sessions
from moodloop.analyse.words.directives import Directive, Force
from moodloop.analyse.words.gist import Gist, subject_terms
from moodloop.analyse.words.remarks import Remark, Sentence
from moodloop_hook.project import USER_SCOPE

MOST_THEMES = 300  # of each kind: far more than anyone will review


@dataclass
class Theme:
    core: Gist
    members: list[Directive]
    echoes: list[Sentence] = field(default_factory=list)  # they bring the same thing up without giving an order
    lapses: list[Sentence] = field(default_factory=list)  # they say that it was got wrong
    loose: bool = False  # held together by one word
    handicap: int = 0  # how many more sessions than usual it needs

    @property
    def was_ordered(self) -> bool:
        return any(member.force >= Force.DIRECTION for member in self.members)

    def weight(self, scope: str) -> float:
        """In sessions."""
        firm = [remark for lapse in self.lapses for remark in within(scope, lapse.fresh_remarks)]
        weak: list[tuple[object, Remark]] = []
        for member in self.members:
            remarks = within(scope, member.sentence.fresh_remarks)
            if member.force == Force.ASIDE:
                weak += [(member.sentence.gist.terms, remark) for remark in remarks]
            else:
                firm += remarks
        echoed = [(echo, remark) for echo in self.echoes for remark in within(scope, echo.remarks)]
        if self.loose:
            weak += [(echo.gist.terms, remark) for echo, remark in echoed]
        elif any(member.force == Force.STANDING and within(scope, member.sentence.remarks) for member in self.members):
            # Once it has been laid down, even a routine request for the same thing shows that it is not being done.
            weak += [(remark.signal.id, remark) for _, remark in echoed]
        signals = ((wording, remark.signal) for wording, remark in weak)
        return weight_in_sessions((remark.signal for remark in firm), signals) - self.handicap

    def remarks(self, scope: str) -> list[Remark]:
        """The clearest first, and of those the newest."""
        sentences = dict.fromkeys([*(member.sentence for member in self.members), *self.lapses, *self.echoes])
        return [remark for sentence in sentences for remark in reversed(within(scope, sentence.remarks))]


def within(scope: str, remarks: list[Remark]) -> list[Remark]:
    return remarks if scope == USER_SCOPE else [remark for remark in remarks if remark.signal.project == scope]


def restated(directives: list[Directive], mentions: Mentions, sessions: int) -> Iterator[Theme]:
    """Orders that were given in much the same words."""
    heard = {group: _sessions(group.members) for group in group_directives(directives)}
    likely = [group for group in heard if heard[group] >= sessions or _lays_down_a_command(group)]
    for group in sorted(likely, key=lambda group: -heard[group])[:MOST_THEMES]:
        core = group.core()
        sought = core.narrowed_to(core.commands) if _lays_down_a_command(group) and core.commands else core
        # One ordinary word would find too many echoes.
        phrase = len(sought.topical) > 1 or (len(sought.terms) > 1 and len(group.members) > 2)
        telling = phrase or sought.commands or (sought.topical and sought.topical <= subject_terms())
        yield Theme(core, group.members, mentions.of(sought) if telling else [])


def _sessions(directives: list[Directive]) -> int:
    return len(sessions_of(remark.signal for directive in directives for remark in directive.sentence.remarks))


def _lays_down_a_command(group: Group) -> bool:
    first = group.members[0]
    return first.force == Force.STANDING and bool(first.gist.commands & first.gist.wanted)
