"""Which lines are to be put to a model, and in which calls. A pair of lines, or a line and a rule, is compared once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import combinations
from typing import NamedTuple

from moodloop.store.records import AuditCall


class Question(NamedTuple):
    """One call, by the keys of lines and rules."""

    shown: list[str]
    to_compare: set[str]
    to_draft: set[str]


def questions(
    sizes: Mapping[str, int], rules: Sequence[str], calls: Iterable[AuditCall], undrafted: Set[str], room: int
) -> Iterator[Question]:
    """The calls that are due after these. `sizes` has each line's characters, in order, and `room` those of a call."""
    done, undrafted = list(calls), set(undrafted)
    for lines in _views(sizes, room):
        question = Question([*lines, *rules], _to_compare(lines, rules, done), undrafted.intersection(lines))
        if question.to_compare or question.to_draft:
            yield question
            done.append(AuditCall(tuple(question.shown), tuple(question.to_compare), (), ()))
            undrafted -= question.to_draft


def parts(sizes: Mapping[str, int], room: int) -> list[list[str]]:
    """The keys in order, in as few parts as fit the room."""
    found: list[list[str]] = []
    left = 0
    for key, size in sizes.items():
        if not found or size > left:
            found.append([])
            left = room
        found[-1].append(key)
        left -= size
    return found


def _views(sizes: Mapping[str, int], room: int) -> list[list[str]]:
    """All the lines if they fit, or else each two parts of half the room, so that any two lines meet in one."""
    if len(whole := parts(sizes, room)) <= 1:
        return whole
    return [first + second for first, second in combinations(parts(sizes, room // 2), 2)]


def _to_compare(lines: Sequence[str], rules: Sequence[str], calls: Sequence[AuditCall]) -> set[str]:
    """Those that are new, and as few others as it takes for each pair that has never met to have one of them."""
    shown, compared = defaultdict(set), defaultdict(set)  # the numbers of the calls
    for number, call in enumerate(calls):
        for key in call.shown:
            shown[key].add(number)
        for key in call.compared:
            compared[key].add(number)
    due = {key for key in (*lines, *rules) if not shown[key]}
    old = [key for key in (*lines, *rules) if key not in due]
    pairs = (pair for pair in combinations(old, 2) if pair[0] not in rules)
    unmet = [(a, b) for a, b in pairs if not (compared[a] & shown[b] or compared[b] & shown[a])]
    often = Counter(key for pair in unmet for key in pair)
    return due | {max(pair, key=often.__getitem__) for pair in unmet}
