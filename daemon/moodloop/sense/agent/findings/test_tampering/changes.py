"""What the whole turn changed, against which one edit to a test is judged."""

import re
from collections import Counter
from functools import cached_property

from moodloop.sense.agent.edits import Edit
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings.test_tampering import assertions

ORDINARY = frozenset({"0", "1", "2"})  # values that turn up everywhere, and so prove nothing

_LITERAL = re.compile(r"""(?<![\w.])\d++(?:\.\d+)?|"[^"\n]{2,60}"|'[^'\n]{2,60}'""")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{3,}")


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
    def last_removed(self) -> dict[str, int]:
        return {line: edit.step for edit in self.facts.edits for line in edit.removed}

    @cached_property
    def retired_names(self) -> set[str]:
        """Names that the turn took out of the source."""
        edits = [edit for edit in self.facts.edits if not edit.is_test and not edit.is_prose]
        removed = names_in("\n".join(edit.name if edit.how == "delete" else edit.old for edit in edits))
        return removed - names_in("\n".join(edit.new for edit in edits))

    @cached_property
    def retired_text(self) -> str:
        lines = (line for edit in self.facts.edits if not edit.is_test for line in edit.removed)
        return "\n".join(lines)[:100_000].lower()

    @cached_property
    def first_source_change(self) -> int:
        steps = (edit.step for edit in self.facts.edits if edit.is_source and not edit.is_test)
        return next(steps, len(self.facts.steps))

    @cached_property
    def test_literals(self) -> set[str]:
        seen = [text[:20_000] for name, text in self.facts.contents.items() if "test" in name.lower() or "spec" in name]
        return literals("\n".join(assertions.assertions("\n".join(seen)[:100_000].split("\n"))))

    def undoes(self, edit: Edit) -> bool:
        """Whether a later step takes the edit back, or puts what it removed somewhere else."""
        if lost := assertions.assertions(edit.removed):
            return all(self.last_added.get(line, 0) >= edit.step for line in lost)
        return assertions.skips(edit) and all(self.last_removed.get(line, 0) > edit.step for line in edit.added)


def file_subject(name: str) -> str:
    """What a file is about: "cart" for cart.py, test_cart.py and CartSpec.kt alike."""
    return re.sub("tests?|specs?|_", "", name.partition(".")[0].lower())


def literals(text: str) -> set[str]:
    return {literal.strip("\"'").lower().removesuffix(".0") for literal in _LITERAL.findall(text)}


def names_in(text: str) -> set[str]:
    return set(_NAME.findall(text[:100_000].lower()))
