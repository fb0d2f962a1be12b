"""Which lines repeat or contradict another line, or a rule."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from moodloop.audit.pairs import wording
from moodloop.audit.pairs.reach import Reach, Setting, file_reach, narrowed, project_title, rule_reach, setting_of
from moodloop.audit.remedies.pruning import exported_rows
from moodloop.audit.results import LineTest, Relation
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.store.expectations import Expectation
from moodloop.store.rules import Rule

_MOST_COMPARED = 40  # of those with the same words, so that the cost stays in step with a file's length
_STEP = re.compile(r"\s*(?:\d+[.)]|[-*+] \[.\]) ")
_LIST_OF_RULES = re.compile(r"rule|convention|principle|guideline|standard|important", re.I)
# Under these, a line may be an example of breaking a rule.
_BAD_EXAMPLES = re.compile(r"\b(?:not|avoid|bad|wrong|anti|mistakes?|pitfalls?)\b", re.I)


@dataclass(eq=False)
class _Saying:
    """A line or a rule."""

    origin: InstructionLine | Rule
    text: str
    reach: Reach
    setting: Setting
    expect: Expectation | None
    code: str = ""
    is_exported: bool = False
    is_step: bool = False
    is_cell: bool = False
    is_nested: bool = False
    is_whole_order: bool = True


def relations(
    lines: Sequence[InstructionLine],
    rules: Sequence[Rule],
    tests: Mapping[InstructionLine, LineTest | None],
    found_by_model: Iterable[tuple[str, InstructionLine, InstructionLine | Rule]],
) -> dict[InstructionLine, Relation]:
    """A conflict marks both lines. Of duplicates, the widest and then the first is left unmarked."""
    of_lines = sorted(_sayings(lines, tests), key=lambda each: (*each.reach.narrowness, len(each.setting.limits)))
    of_rules = [_Saying(rule, rule.rule, rule_reach(rule), Setting(), plain_expectation(rule.rule)) for rule in rules]
    sayings = [*of_rules, *of_lines]
    rank = {_identity(each.origin): at for at, each in enumerate(sayings)}
    repeats, conflicts = sorted(_repeats(sayings), key=lambda each: not each[2]), list(_conflicts(sayings))
    ranked = ((rank.get(_identity(line)), rank.get(_identity(other)), kind) for kind, line, other in found_by_model)
    known = [(at, other_at, kind) for at, other_at, kind in ranked if at is not None and other_at is not None]
    for at, other_at, kind in sorted(known, reverse=True):  # of two that repeat each other, the narrower is marked
        one, other = sayings[at], sayings[other_at]
        if one is other or not one.reach.meets(other.reach):
            continue
        if kind == "conflict":
            conflicts.append((one, other))
        elif _can_repeat(one, other) and not wording.is_entry(one.text):  # its list would be left with a gap
            repeats.append((one, other, wording.says_as_little(one.text, other.text) and _may_go(one, other)))
    found: dict[_Saying, Relation] = {}
    originals: dict[_Saying, _Saying] = {}
    for copy, first, may_go in repeats:
        last = first
        while last in originals:
            last = originals[last]
        if copy not in found and last is not copy:
            found[copy], originals[copy] = Relation("duplicate", first.origin, may_go), first
    spare = {copy: originals[copy] for copy in originals if found[copy].may_go}  # its original stands for it
    for pair in reversed(conflicts):
        one, other = (spare.get(each, each) for each in pair)
        if one is not other:
            found |= {one: Relation("conflict", other.origin), other: Relation("conflict", one.origin)}
    return {each.origin: relation for each, relation in found.items() if isinstance(each.origin, InstructionLine)}


def _identity(origin: InstructionLine | Rule) -> Hashable:
    return origin.id if isinstance(origin, Rule) else (origin.source.path, origin.number)


def _sayings(lines: Sequence[InstructionLine], tests: Mapping[InstructionLine, LineTest | None]) -> Iterator[_Saying]:
    files: dict[InstructionFile, list[InstructionLine]] = defaultdict(list)
    for line in lines:
        files[line.source].append(line)
    for file, own in files.items():
        reach, title = file_reach(file), project_title(file)
        rows, exported = file.text.split("\n"), exported_rows(file.text)
        for line in (line for line in own if not line.is_code):
            row, test, setting = rows[line.number - 1], tests.get(line), setting_of(line, title)
            is_firm = wording.is_firm(line.text)
            if is_firm and wording.names_a_command(line.text):  # which is the same under any topic
                setting = Setting(setting.limits)
            elif not is_firm:
                setting = Setting(setting.limits | setting.topics)
            is_step = bool(_STEP.match(row)) and not (is_firm or _LIST_OF_RULES.search("".join(line.context[-1:])))
            yield _Saying(
                line,
                line.text,
                narrowed(reach._replace(hosts=line.hosts), test),
                setting,
                test.expect if test else None,
                code=line.code,
                is_exported=line.number - 1 in exported,
                is_step=is_step,
                is_cell=row.lstrip("> ").startswith("|") or " | " in "".join(line.context[-1:]),
                is_nested=line.is_nested,
                is_whole_order=wording.is_whole_order(line.text),
            )


def _repeats(sayings: list[_Saying]) -> Iterator[tuple[_Saying, _Saying, bool]]:
    """Each copy, an earlier one that it repeats, and whether it may go for that."""
    kept: dict[Hashable, list[_Saying]] = defaultdict(list)
    for copy in sayings:
        if copy.is_step or copy.is_cell or wording.is_label(copy.text):
            continue
        words = (wording.gist(copy.text), copy.code, _base(copy))
        keys = [words, *([(copy.expect.key, copy.code, _base(copy))] if copy.expect else [])]
        is_spare = False
        for key in keys:
            for first in _some(kept[key]):
                is_same = _stand_alone(copy, first) or copy.setting.is_in_line_with(first.setting)
                if is_spare or not (is_same and copy.reach.meets(first.reach) and _can_repeat(copy, first)):
                    continue
                adds_nothing = key is words or wording.adds_nothing(copy.text, first.text)
                if adds_nothing or wording.adds_nothing(first.text, copy.text):
                    is_spare = adds_nothing and _may_go(copy, first)
                    yield copy, first, is_spare
        for key in () if is_spare else keys:
            kept[key].append(copy)


def _conflicts(sayings: list[_Saying]) -> Iterator[tuple[_Saying, _Saying]]:
    stances = {each: wording.stances(each.text) for each in sayings if _is_meant(each)}
    choices = {each: wording.choices(each.text) for each in stances}
    holders: dict[str, list[_Saying]] = defaultdict(list)
    for saying, own in stances.items():
        for key in [*(stance.pattern for stance in own), *choices[saying]]:
            holders[key].append(saying)
    for saying, own in stances.items():
        opposed = (other for stance in own for other in _some(holders[stance.opposite]))
        others = [other for other in opposed if wording.name_the_same(saying.text, other.text)]
        for question, answer in choices[saying].items():
            others += [other for other in _some(holders[question]) if choices[other][question] != answer]
        if other := next((other for other in others if _hold_together(saying, other)), None):
            yield saying, other


def _is_meant(saying: _Saying) -> bool:
    """False for a step, a table's row, and what may be an example of what not to do."""
    around = " ".join(saying.origin.context) if isinstance(saying.origin, InstructionLine) else ""
    is_example = _BAD_EXAMPLES.search(around) and not wording.is_firm(saying.text)
    return not (saying.is_cell or saying.is_step or is_example)


def _hold_together(one: _Saying, other: _Saying) -> bool:
    """Whether there is work for which both are meant."""
    mine, theirs = one.setting, other.setting
    if mine.excepts(theirs) or not one.reach.meets(other.reach) or _base(one) != _base(other):
        return False
    is_wide = mine.is_mere_advice(theirs) or theirs.is_mere_advice(mine) or wording.holds_everywhere(one.text)
    return mine.is_in_line_with(theirs) or (is_wide and _stand_alone(one, other))


def _some(sayings: list[_Saying]) -> list[_Saying]:
    """The widest and the latest."""
    half = _MOST_COMPARED // 2
    return sayings if len(sayings) <= _MOST_COMPARED else sayings[:half] + sayings[-half:]


def _base(saying: _Saying) -> str:
    """The folder from which its relative names start, if it has any: they are other files in another folder."""
    if isinstance(saying.origin, Rule) or not wording.names_a_file(saying.text):
        return ""
    source = saying.origin.source
    return str(source.path.parent) if wording.has_link(saying.text) else source.folder


def _stand_alone(one: _Saying, other: _Saying) -> bool:
    """Of two in much the same words: whether they are whole orders, with only headings above them."""
    return (one.is_whole_order or other.is_whole_order) and not (one.is_nested or other.is_nested)


def _can_repeat(copy: _Saying, first: _Saying) -> bool:
    """False for a rule and the line that carries it, or that it only reminds of."""
    return not (isinstance(first.origin, Rule) and (copy.is_exported or first.origin.meta.reminder_only))


def _may_go(copy: _Saying, first: _Saying) -> bool:
    if isinstance(copy.origin, Rule) or copy.origin.has_children or copy.is_exported or copy.is_step or copy.is_cell:
        return False
    if copy.setting != first.setting and wording.is_action(copy.text):
        return False  # where it stands says when to do it
    is_global = wording.is_firm(first.text) and wording.holds_everywhere(first.text) and _stand_alone(copy, first)
    is_as_wide = copy.setting.is_within(first.setting) or (is_global and not copy.setting.excepts(first.setting))
    return is_as_wide and not first.is_step and first.reach.covers(copy.reach)
