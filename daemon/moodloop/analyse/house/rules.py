"""Turns a theme into the draft of a house rule."""

from collections.abc import Iterator

from moodloop.analyse.drafts import Draft
from moodloop.analyse.house.themes import Theme, within
from moodloop.analyse.house.wording import title_of, wordings
from moodloop.analyse.words.directives import Force
from moodloop.analyse.words.gist import Gist
from moodloop.analyse.words.remarks import Remark, once_per_message
from moodloop.base.config import Thresholds
from moodloop.base.text import one_line
from moodloop_hook.project import USER_SCOPE

ORIGIN = "house:"

_TITLE_LIMIT = 72
_WHY = (
    "A new session knows nothing of the last one, so you have had to say this again. As a rule, it is there from the "
    "start. The wording is your own, lightly tidied: edit it if it says too much or too little."
)


def house_drafts(theme: Theme, thresholds: Thresholds) -> Iterator[Draft]:
    """One draft, or one for each project if the rule names a command or a file, or says "here"."""
    if theme.weight(USER_SCOPE) < thresholds.said_sessions or not (worded := wordings(theme.members)):
        return
    projects = sorted({remark.signal.project for member in theme.members for remark in member.sentence.remarks})
    clearest = worded[0][1]
    local = len(projects) == 1 or clearest.gist.names or clearest.sentence.has("local")
    for scope in projects if local else [USER_SCOPE]:
        rule = next((rule for rule, member in worded if within(scope, member.sentence.remarks)), None)
        if rule and theme.weight(scope) >= thresholds.said_sessions:
            yield _draft(theme.core, scope, rule, theme.remarks(scope), clearest.force)


def _draft(core: Gist, scope: str, rule: str, remarks: list[Remark], force: Force) -> Draft:
    complained = any(remark.complaint for remark in remarks)
    return Draft(
        pattern=pattern_of(core),
        scope=scope,
        title=one_line(title_of(rule), _TITLE_LIMIT),
        rule=rule,
        what=f"You keep {'correcting the agent on' if complained else 'telling the agent'} this.",
        why=_WHY,
        category="house rule",
        basis="said",
        evidence=list(once_per_message(remarks)),
        severity=0.3 + 0.15 * complained + 0.15 * (force == Force.STANDING),
    )


def pattern_of(core: Gist) -> str:
    """Such as "house:-npm +pnpm", so that the pattern can still be counted when the rule has been reworded."""
    marks = dict.fromkeys(core.wanted, "+") | dict.fromkeys(core.unwanted, "-")
    return ORIGIN + " ".join(marks.get(term, "") + term for term in sorted(core.terms))


def core_of(pattern: str) -> Gist:
    marked = pattern.removeprefix(ORIGIN).split()
    wanted, unwanted = (frozenset(term[1:] for term in marked if term[0] == mark) for mark in "+-")
    terms = frozenset(term[1:] if term[0] in "+-" else term for term in marked)
    return Gist(terms, wanted, unwanted, topical=terms)
