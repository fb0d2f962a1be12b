"""Runs many tests over one session. The evaluator gets only the acts that can matter to a test, which are few."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from copy import copy
from typing import NamedTuple

from moodloop.audit.counts.limits import Limits, acts_within
from moodloop.audit.counts.sieve import Sieve
from moodloop.sense.breaches import TurnActs, outcomes_of
from moodloop.store.expectations import Condition, Expectation
from moodloop_hook.expectations.acts import Act
from moodloop_hook.expectations.progress import matches

_ActsAndTurns = tuple[set[int], int]


class Outcomes(NamedTuple):
    """Of one test in one session. Turns are given by their places, and a set of turns as one bit for each."""

    applied: int
    broken: dict[int, int]  # each with the step that broke it, or that called for what was left undone
    came_near: bool


def bits(places: Iterable[int]) -> int:
    return sum(1 << place for place in set(places))


class SessionActs:
    def __init__(self, turns: list[TurnActs], project: str, sieve: Sieve, trifles: Collection[Act] = ()) -> None:
        """`trifles` are edits that call for nothing, unless a test asks what an edit adds."""
        self._turns, self._project, self._sieve = turns, project, sieve
        self._places = {turn.id: at for at, turn in enumerate(turns)}
        self._acts = [(at, n, act) for at, turn in enumerate(turns) for n, acts in turn.steps.items() for act in acts]
        self._ran_checks = {at for at, (_, _, act) in enumerate(self._acts) if act.ran_checks}
        self._trifles = {at for at, (_, _, act) in enumerate(self._acts) if act in trifles}
        self._within = {Limits(): (set(range(len(self._acts))), bits(range(len(turns))))}
        self._subject: dict[tuple[Limits, bool, str | None], _ActsAndTurns] = {}
        sieve.fill([act for _, _, act in self._acts])

    def outcomes(self, expect: Expectation, limits: Limits) -> Outcomes:
        inside, passing = self.within(limits)[0], self._sieve.passing
        applied, turns, broken = 0, {}, {}
        if expect.never:  # it is kept wherever it applies, but for the turns that the evaluator is asked about
            subject, applied = self._subject_to(expect.never, limits)
            turns = self._narrowed(passing(expect.never) & subject, inside)
            applied &= ~bits(turns)
        elif expect.after and not passing(expect.after).isdisjoint(inside):
            calling = inside if expect.after.added else inside - self._trifles
            chosen = self._ran_checks.union(*map(passing, expect.parts))
            if not expect.before:  # only a turn with an `after` of its own can owe anything
                owing = {self._acts[place][0] for place in passing(expect.after) & calling}
                chosen = {place for place in chosen if self._acts[place][0] in owing}
            turns = self._narrowed(chosen, calling)
            if expect.before:  # what is owed passes from turn to turn
                turns = {at: turns.get(at) or turn._replace(steps={}) for at, turn in enumerate(self._turns)}
        for outcome in outcomes_of(expect, self._with_offers(turns)) if turns else ():
            applied |= 1 << (at := self._places[outcome.turn.id])
            if not outcome.kept:
                broken[at] = outcome.step
        parts = (part for part in (expect.after, expect.then) if part and not applied)
        return Outcomes(applied, broken, any(self._meets(part, passing(part) & inside) for part in parts))

    def within(self, limits: Limits) -> _ActsAndTurns:
        """The places of the acts that are within the limits, and their turns."""
        if limits not in self._within:
            acts = set().union(*(acts_within(limits, turn, self._project) for turn in self._turns))
            self._within[limits] = self._with_turns({at for at, (_, _, act) in enumerate(self._acts) if act in acts})
        return self._within[limits]

    def _subject_to(self, never: Condition, limits: Limits) -> _ActsAndTurns:
        """The commands, or the edits of the files that the ban is about."""
        if (key := (limits, bool(never.command), never.path)) not in self._subject:
            places, files = self.within(limits)[0], {"path": never.path or "**"}
            places = places & self._sieve.passing(never, but_added=True) if never.path else places
            acts = ((at, self._acts[at][2]) for at in places)
            found = {at for at, act in acts if (act.run if never.command else matches(files, act))}
            self._subject[key] = self._with_turns(found)
        return self._subject[key]

    def _with_turns(self, places: set[int]) -> _ActsAndTurns:
        return places, bits(self._acts[at][0] for at in places)

    def _narrowed(self, chosen: set[int], inside: set[int]) -> dict[int, TurnActs]:
        """The turns that have any of these acts, with no others."""
        steps: dict[int, dict[int, list[Act]]] = defaultdict(dict)
        for place in sorted(chosen):
            at, number, act = self._acts[place]
            if place not in inside:
                act = copy(act)
                act.is_elsewhere = True
            steps[at].setdefault(number, []).append(act)
        return {at: self._turns[at]._replace(steps=acts) for at, acts in steps.items()}

    def _with_offers(self, turns: dict[int, TurnActs]) -> list[TurnActs]:
        """The turns, and those before them that end in a question: the person may have said yes to it."""
        parents = (self._places.get(turn.parent_id) for turn in turns.values())
        asking = (at for at in parents if at is not None and at not in turns and self._turns[at].closing)
        every = turns | {at: self._turns[at]._replace(steps={}) for at in asking}
        return [every[at] for at in sorted(every)]

    def _meets(self, condition: Condition, chosen: set[int]) -> bool:
        plain = condition.model_dump(exclude_none=True) if chosen else {}
        return any(matches(plain, self._acts[at][2], generous=True) is not False for at in chosen)
