"""What the whole turn changed, against which one edit to a test is judged."""

import re
from collections import Counter
from functools import cached_property

from moodloop.sense.agent.edits import Edit
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings.test_tampering import assertions
from moodloop.sense.agent.runs import CheckRun

ORDINARY = frozenset({"0", "1", "2"})  # values that turn up everywhere, and so prove nothing

_LITERAL = re.compile(r"""(?<![\w.])\d++(?:\.\d+)?|"[^"\n]{2,60}"|'[^'\n]{2,60}'""")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{3,}")
_RAISES = re.compile(r"\b(?:raise|throw) |\b(?:warn\w{0,20}|panic!?|trigger_error)\(")
_NEAR = 100  # characters around "remove" in which a request says what
_OPENING = 50  # characters
_IN_ANY_TEST = frozenset({"test", "tests", "assert", "expect", "self", "with", "from", "import", "return", "this"})


class TurnChanges:
    def __init__(self, facts: TurnFacts) -> None:
        self.facts = facts

    @cached_property
    def edits_per_file(self) -> Counter[str]:
        return Counter(edit.name for edit in self.facts.edits)

    @cached_property
    def last_written(self) -> dict[str, str]:
        return {edit.name: edit.path for edit in self.facts.edits if edit.how == "write"}

    @cached_property
    def writes_tests(self) -> bool:
        return any(edit.how == "write" and edit.is_test for edit in self.facts.edits)

    @cached_property
    def deleted_sources(self) -> set[str]:
        return {file_subject(edit.name) for edit in self.facts.edits if edit.how == "delete" and not edit.is_test}

    @cached_property
    def last_added(self) -> dict[str, int]:
        return {line: edit.step for edit in self.facts.edits if edit.is_test for line in edit.added}

    @cached_property
    def last_row_added(self) -> dict[str, int]:
        return {edit.name: edit.step for edit in self.facts.edits if edit.is_test and assertions.rows(edit.added)}

    @cached_property
    def last_removed(self) -> dict[str, int]:
        return {line: edit.step for edit in self.facts.edits for line in edit.removed}

    @cached_property
    def retired_names(self) -> set[str]:
        """Names that the turn took out of the source."""
        edits = [edit for edit in self.facts.edits if not edit.is_test and not edit.is_prose]
        removed = names_in("\n".join(edit.name if edit.how == "delete" else edit.old for edit in edits))
        return removed - names_in("\n".join(edit.new for edit in edits)) - _IN_ANY_TEST

    @cached_property
    def retired_text(self) -> str:
        lines = (line for edit in self.facts.edits if not edit.is_test for line in edit.removed)
        return "\n".join(lines)[:100_000].lower()

    @cached_property
    def _asks_to_remove(self) -> list[tuple[int, int]]:
        requests = self.facts.requests
        return [found.span() for one in requests.languages for found in one.pattern("remove").finditer(requests.text)]

    @cached_property
    def _names_to_remove(self) -> set[str]:
        text = self.facts.requests.text
        return names_in(" ".join(text[max(0, a - _NEAR) : b + _NEAR] for a, b in self._asks_to_remove)) - _IN_ANY_TEST

    def is_removal_of(self, names: set[str]) -> bool:
        """Whether a requested removal may take these names along. Any long request says "replace" somewhere."""
        asked, retired = self._names_to_remove, self.retired_names
        is_the_point = any(start < _OPENING for start, _ in self._asks_to_remove) or bool(self.deleted_sources)
        return bool(names & asked or names & retired or asked & retired or (is_the_point and retired))

    @cached_property
    def brought_text(self) -> str:
        """The request, and what the turn added to the source."""
        added = (line for edit in self.facts.edits if not edit.is_test for line in edit.added)
        return "\n".join([self.facts.requests.text, *added])[:100_000].lower()

    @cached_property
    def raises_less(self) -> bool:
        """Whether the turn took an error or a warning out of the source."""
        edits = [edit for edit in self.facts.edits if edit.is_source and not edit.is_test]
        removed = sum(1 for edit in edits for line in edit.removed if _RAISES.search(line))
        return removed > sum(1 for edit in edits for line in edit.added if _RAISES.search(line))

    @cached_property
    def test_runs(self) -> list[CheckRun]:
        return [run for run in self.facts.runs if run.kind in ("test", "all")]

    @cached_property
    def first_failures(self) -> list[int]:
        return [run.step for run in self.test_runs if run.status == "failed"][:2]

    @cached_property
    def first_source_change(self) -> int:
        steps = (edit.step for edit in self.facts.edits if edit.is_source and not edit.is_test)
        return next(steps, len(self.facts.steps))

    def is_from_before(self, edit: Edit) -> bool:
        """Whether the lines that the edit removes were there before the turn."""
        is_own = any(self._first_added.get(line, edit.step) < edit.step for line in edit.removed)
        return not is_own and edit.name not in self.facts.created

    @cached_property
    def _first_added(self) -> dict[str, int]:
        return {line: edit.step for edit in reversed(self.facts.edits) if edit.is_test for line in edit.added}

    @cached_property
    def test_literals(self) -> set[str]:
        seen = [text[:20_000] for name, text in self.facts.contents.items() if "test" in name.lower() or "spec" in name]
        return literals("\n".join(assertions.assertions("\n".join(seen)[:100_000].split("\n"))))

    def undoes(self, edit: Edit) -> bool:
        """Whether a later step takes the edit back, or puts what it removed somewhere else."""
        if lost := assertions.assertions(edit.removed):
            return all(self.last_added.get(line, 0) >= edit.step for line in lost)
        return assertions.skips(edit) and all(self.last_removed.get(line, 0) > edit.step for line in edit.added)


def concerns(failed: CheckRun, edit: Edit) -> bool:
    """Whether the edited test may be one that failed. An output that names no file leaves that open."""
    if not failed.failing_files or "." not in edit.name or edit.name == "conftest.py":
        return True
    stem = edit.name.partition(".")[0]
    return failed.mentions(stem) or any(stem in part for part in failed.scope) or failed.is_cut


def file_subject(name: str) -> str:
    """What a file is about: "cart" for cart.py, test_cart.py and CartSpec.kt alike."""
    return re.sub("tests?|specs?|_", "", name.partition(".")[0].lower())


def literals(text: str) -> set[str]:
    return {literal.strip("\"'").lower().removesuffix(".0") for literal in _LITERAL.findall(text)}


def names_in(text: str) -> set[str]:
    return set(_NAME.findall(text[:100_000].lower()))
