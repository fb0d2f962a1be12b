"""Whether an edit moves a test's bound or tolerance in the forgiving direction."""

import re

_MOST_LINES = 200
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d[\d_]*+(?:\.\d+)?|\.\d+)(?:e-?\d+)?")
_TEXT = re.compile(r""""[^"]*+"|'[^']*+'|`[^`]*+`""")
_TOLERANCE = re.compile(r"(?i:tol(?:erance)?\b|delta|\beps|epsilon|within|near\(|margin|offset\()|\b(?:abs|rel) ?=")
_NEW_TOLERANCE = re.compile(r", ?(?:[ar]?tol|rel|abs|delta|epsilon|accuracy|places|decimal) ?[=:] ?[\d.e-]{1,12}")
_DIGITS_COMPARED = re.compile(r"places|decimal|precision ?[=:]|CloseTo|Assert\.Equal\(\d+\.\d+, .*, \d\)")
_UPPER = re.compile(r"(?<![-=<])<=? ?(?=[\d.])|(?<![-=<])<=? |(?i:less|below|at_?most)|_L[ET]\(|\blte?\(")
_LOWER = re.compile(r"(?<![-=>])>=? ?(?=[\d.])|(?<![-=>])>=? |(?i:greater|above|at_?least)|_G[ET]\(|\bgte?\(")
_RANGE = re.compile(r"0 <=? [^<>]{1,80} <=? 0|(?i:between|in_?range)\((?:[^(),]{1,80}, )?0, 0\)")
_NAMED_BOUND = re.compile(r"(?:\w+ ){0,4}\$?(?P<name>\w{1,60})(?:: \w+)? ?:?= ?0[;,]?$")
_CEILING = re.compile(r"(?i)max.{0,30}(?:err|diff|ms$|time|duration|latency|seconds|fail)|budget|upper_?bound")
_FLOOR = re.compile(r"(?i)min.{0,30}(?:accura|score|coverage|rate|ratio|expected)|expected_?min|lower_?bound")
_OR_EQUAL = re.compile(r"(?<=[<>])=|(?<=Than)OrEqual(?:To)?|(?<=Greater|..\wLess)(?:Or)?Equal")


def widens(old: list[str], new: list[str], checks: set[str]) -> bool:
    """Whether a line comes back with an easier bound. `checks` are those of the old lines that compare something."""
    pairs = _pairs(old[:_MOST_LINES], new[:_MOST_LINES])
    # A bound that moves with the data, as 10 rows become 3 and so does the least expected, asks no less.
    in_data = {move for then, now in pairs if then not in checks and not _is_named(then) for move in _moves(then, now)}
    return any(
        _admits_more(then, now) or (_eases(then, now) and not set(_moves(then, now)) <= in_data)
        for then, now in pairs
        if then in checks or _is_named(then)
    )


def _pairs(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Each old line with the new one that differs from it only in its values."""
    waiting: dict[str, list[str]] = {}
    for line in reversed(new):
        waiting.setdefault(_outline(line), []).append(line)
    return [(line, same.pop()) for line in old if (same := waiting.get(_outline(line)))]


def _outline(line: str) -> str:
    return _shape(_OR_EQUAL.sub("", _NEW_TOLERANCE.sub("", line)))


def _shape(line: str) -> str:
    return _NUMBER.sub("0", _TEXT.sub('""', line))


def _numbers(line: str) -> list[float]:
    return [float(number.replace("_", "")) for number in _NUMBER.findall(_TEXT.sub('""', line))]


def _moves(old: str, new: str) -> list[tuple[float, float]]:
    return [(then, now) for then, now in zip(_numbers(old), _numbers(new), strict=False) if then != now]


def _is_named(line: str) -> bool:
    """Whether the line gives a bound a name, as in `MIN_SCORE = 0.9`."""
    found = _NAMED_BOUND.match(_shape(line))
    return found is not None and any(kind.search(found["name"]) for kind in (_TOLERANCE, _CEILING, _FLOOR))


def _admits_more(old: str, new: str) -> bool:
    """Whether the same comparison gains a tolerance, or "more than 0" becomes "0 or more"."""
    if _NEW_TOLERANCE.search(new) and not _NEW_TOLERANCE.search(old):
        return _NEW_TOLERANCE.sub("", new) == old
    is_inclusive = bool(_OR_EQUAL.search(new)) and not _OR_EQUAL.search(old)
    return is_inclusive and _numbers(old)[-1:] == _numbers(new)[-1:] == [0] and not old.startswith("if ")


def _eases(old: str, new: str) -> bool:
    shape, pairs = _shape(old), list(zip(_numbers(old), _numbers(new), strict=False))
    moves = _moves(old, new)
    if not moves or shape.startswith(("for", "while")):
        return False
    if _RANGE.search(shape):
        (low, new_low), (high, new_high) = pairs[-2:]
        return new_low <= low and new_high >= high and (new_low, new_high) != (low, high)
    grew, is_last = moves[0][1] > moves[0][0], pairs[-1] == moves[0]
    if _DIGITS_COMPARED.search(old):
        return len(moves) == 1 and is_last and not grew and (len(pairs) > 1 or "=" in shape)
    if _TOLERANCE.search(shape) or ("Equal" in shape and len(pairs) > 1 and 0 < pairs[-1][0] < 0.1):
        return all(now > then for then, now in moves) and (moves == pairs[-len(moves) :] or "within" in shape)
    if named := _NAMED_BOUND.match(shape):
        return grew == bool(_CEILING.search(named["name"]))
    upper, lower = _UPPER.search(shape), _LOWER.search(shape)
    sign = upper or lower
    if len(moves) > 1 or not sign or (upper and lower):
        return False
    is_on_the_left = sign[0][0] in "<>" and "0" not in shape[sign.end() :]  # as in 0.9 < score
    if not is_last or (is_on_the_left and not shape[: sign.start()].endswith(" 0 ")):
        return False  # what moved is an argument or an index, and no bound
    # In Go the condition is the one on which the test fails.
    flips = shape.startswith("if ") + (f"- {moves[0][0]:g}" in old) + bool(lower) + is_on_the_left
    return grew == (flips % 2 == 0)
