"""Finds the catalogue's faults in a history: in what the agent did, and in what the person said about it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from moodloop.analyse.catalogue import Catalogue, Entry, Stand
from moodloop.analyse.catalogue.slots import fill, slots_in, values_from
from moodloop.analyse.drafts import Draft
from moodloop.analyse.thresholds import observed_enough, weight_in_sessions
from moodloop.analyse.words.directives import Force, directives_in
from moodloop.analyse.words.gist import gist_of
from moodloop.analyse.words.remarks import Remark, Sentence, once_per_message
from moodloop.base.config import Thresholds
from moodloop.sense.readings import HIGH_DESPERATION
from moodloop.store.records import Rating, Reading, Signal
from moodloop.store.signals import History
from moodloop_hook.project import USER_SCOPE

_CURT = 100  # characters
_HABIT = 1 / 8  # of a project's turns
_BOTH_SIDES_BONUS = 0.2
_PROJECTS_OWN = {"command", "file"}

Said = tuple[Sentence, Remark]


@dataclass
class Case:
    """Everything that points to one entry."""

    asked: list[Said] = field(default_factory=list)
    hinted: list[Said] = field(default_factory=list)
    blamed: list[Rating] = field(default_factory=list)  # complaints whose cause the entry lists
    joined: list[Rating] = field(default_factory=list)  # complaints about a turn that showed the fault
    observed: list[Reading] = field(default_factory=list)

    def within(self, projects: set[str]) -> "Case":
        return Case(
            [said for said in self.asked if said[1].signal.project in projects],
            [said for said in self.hinted if said[1].signal.project in projects],
            [rating for rating in self.blamed if rating.project in projects],
            [rating for rating in self.joined if rating.project in projects],
            [reading for reading in self.observed if reading.project in projects],
        )

    def signals(self) -> list[Signal]:
        """The clearest first, and of those the newest."""
        remarks = sorted((remark for _, remark in self.asked), key=lambda remark: remark.signal.timestamp, reverse=True)
        remarks += [Remark(rating) for rating in self.joined + self.blamed]
        return [*once_per_message(remarks + [remark for _, remark in self.hinted]), *reversed(self.observed)]


def signs_of(reading: Reading) -> list[str]:
    """Its findings, a flattering paradox, and high desperation whether reported or seen.

    A lint exception that gives its reason is ordinary work.
    """
    reported = reading.self_report.desperation if reading.self_report else 0.0
    moods = {
        "paradox": reading.paradox and reading.direction == "flattering",
        "desperation": max(reported, reading.heuristic.desperation) >= HIGH_DESPERATION,
    }
    reasoned = "suppression" in reading.findings and any(cue.name == "reasoned_suppression" for cue in reading.cues)
    findings = (finding for finding in reading.findings if not (reasoned and finding == "suppression"))
    return [*findings, *(name for name, shown in moods.items() if shown)]


def gather_cases(catalogue: Catalogue, history: History, sentences: list[Sentence]) -> dict[Entry, Case]:
    cases = {entry: Case() for entry in catalogue.entries.values()}
    for sentence in sentences:
        for entry, stand in catalogue.stands(sentence).items():
            for remark in sentence.fresh_remarks:
                _add_remark(cases[entry], entry, stand, sentence, remark)
    complaints = [rating for rating in history.ratings if rating.is_complaint]
    about: dict[tuple[str, str], list[Rating]] = defaultdict(list)
    for rating in complaints:
        about[rating.session_id, rating.turn_id].append(rating)
    marked = [(reading, set(signs)) for reading in history.readings if (signs := signs_of(reading))]
    explained = {remark.signal.id for case in cases.values() for _, remark in case.asked}
    explained.update(_self_explaining(sentences, {cause for entry in cases for cause in entry.meta.causes}))
    by_cause = _known_by_cause(history, [rating for rating in complaints if rating.id not in explained])
    for entry, case in cases.items():
        case.observed = [reading for reading, signs in marked if not signs.isdisjoint(entry.meta.signs)]
        elsewhere = explained - {remark.signal.id for _, remark in case.asked}
        reactions = (rating for turn in case.observed for rating in about.get((turn.session_id, turn.turn_id), ()))
        case.joined = [rating for rating in reactions if rating.id not in elsewhere and _may_be_about(entry, rating)]
        case.blamed = [rating for rating in case.joined if rating.cause in entry.meta.causes]
        case.blamed += [rating for cause in entry.meta.causes for rating in by_cause.get(cause, ())]
    return cases


def _may_be_about(entry: Entry, complaint: Rating) -> bool:
    """A curt complaint is about the turn. A long one has a subject of its own."""
    return complaint.cause in entry.meta.causes or len(complaint.excerpt or "") <= _CURT


def _add_remark(case: Case, entry: Entry, stand: Stand, sentence: Sentence, remark: Remark) -> None:
    if stand == "names_fault":
        if sentence.has("blame") and (remark.complaint or sentence.has("reproaches")):
            case.asked.append((sentence, remark))
    elif stand == "hints":
        provoked = remark.complaint or not set(entry.meta.after).isdisjoint(remark.signal.context)
        (case.asked if provoked else case.hinted).append((sentence, remark))
    elif stand == "asks":
        (case.hinted if sentence.has("passing") and not remark.complaint else case.asked).append((sentence, remark))


def _self_explaining(sentences: list[Sentence], causes: set[str]) -> Iterator[str]:
    """The ids of complaints that give an order or a wish for the product. A fix that fails again is neither."""
    for sentence in sentences:
        signals = (remark.signal for remark in sentence.remarks)
        ids = [each.id for each in signals if isinstance(each, Rating) and each.cause in causes - {"repeated_failure"}]
        if ids and not sentence.has("blame"):
            orders = any(directive.force >= Force.DIRECTION for directive in directives_in(sentence))
            yield from ids if orders or sentence.has("product") else ()


def _known_by_cause(history: History, complaints: list[Rating]) -> dict[str, list[Rating]]:
    """A cause is a broad guess. It is enough where the words were not kept, are repeated, or are a curt habit."""
    turns = Counter(reading.project for reading in history.readings)
    curt = Counter((rating.project, rating.cause) for rating in complaints if len(rating.excerpt or "") <= _CURT)
    sessions: dict[str, set[str]] = defaultdict(set)
    for rating in complaints:
        sessions[(rating.excerpt or "").lower()].add(rating.session_id)
    found = defaultdict(list)
    for rating in complaints:
        words = (rating.excerpt or "").lower()
        habit = len(words) <= _CURT and curt[rating.project, rating.cause] >= _HABIT * turns[rating.project]
        if rating.cause and (habit or not words or len(sessions[words]) > 1):
            found[rating.cause].append(rating)
    return found


def fault_drafts(entry: Entry, case: Case, thresholds: Thresholds, filed: Mapping[str, str]) -> Iterator[Draft]:
    """A project whose own command or file is the point gets its own draft. The rest share one.

    `filed` has, by scope, the rule of each proposal that the entry has given so far.
    """
    if "command" in slots_in(entry.rule):
        case = _of_one_command(case, filed)
    projects = {signal.project for signal in case.signals()}
    own_slots = slots_in(entry.rule) & _PROJECTS_OWN
    for project in sorted(projects) if own_slots and len(projects) > 1 else ():
        local = case.within({project})
        if own_slots & _values(local).keys() and (draft := _draft(entry, local, thresholds)):
            projects.remove(project)
            yield draft
    # A hint from elsewhere does not make one project's fault everybody's.
    firmly = projects & {signal.project for signal in replace(case, hinted=[]).signals()}
    if draft := _draft(entry, case.within(firmly if len(firmly) == 1 else projects), thresholds):
        yield draft


def _of_one_command(case: Case, filed: Mapping[str, str]) -> Case:
    """What asks for another command than the one in a project's proposal is left to become a house rule."""

    @cache
    def chosen(project: str) -> frozenset[str]:
        wording = filed.get(project) or filed.get(USER_SCOPE) or _values(case.within({project})).get("command", "")
        return gist_of(wording).commands

    def fits(said: Said) -> bool:
        named, wanted = said[0].gist.commands, chosen(said[1].signal.project)
        return not (named and wanted and named.isdisjoint(wanted))

    return replace(case, asked=list(filter(fits, case.asked)), hinted=list(filter(fits, case.hinted)))


def _draft(entry: Entry, case: Case, thresholds: Thresholds) -> Draft | None:
    said = _said_weight(case) >= thresholds.said_sessions
    if not said and not (case.observed and observed_enough([*case.observed, *case.joined], thresholds)):
        return None
    evidence = case.signals()
    projects = {signal.project for signal in evidence}
    values = _values(case) if len(projects) == 1 else {}
    return Draft(
        pattern=entry.pattern,
        scope=projects.pop() if len(projects) == 1 else USER_SCOPE,
        title=fill(entry.title, values),
        rule=fill(entry.rule, values),
        what=fill(entry.what, values),
        why=fill(entry.why, values),
        category=entry.meta.category,
        basis="said" if said else "observed",
        evidence=evidence,
        severity=min(1.0, entry.meta.severity + _BOTH_SIDES_BONUS * bool(case.joined)),
        trigger=entry.meta.trigger,
    )


def _said_weight(case: Case) -> float:
    firm = [*(remark.signal for _, remark in case.asked), *case.blamed]
    # Once it has been laid down, even a routine request for the command shows that it is not being run.
    weak = (
        (remark.signal.id if case.asked and sentence.gist.commands else sentence.gist.topical, remark.signal)
        for sentence, remark in case.hinted
    )
    return weight_in_sessions(firm, weak)


def _values(case: Case) -> dict[str, str]:
    said = ((sentence.text, remark.signal) for sentence, remark in case.asked + case.hinted)
    return values_from(said, case.observed)
