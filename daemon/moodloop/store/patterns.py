"""A pattern is stored as "KIND:NAME". This is the one place that puts the two together and takes them apart."""

from enum import Enum


class PatternKind(Enum):
    """Where a pattern comes from. The values are in people's files, and never change."""

    CATALOGUE = "catalogue"  # named after its entry
    STANDING_ORDER = "house"  # named by a digest of the order's words
    REQUESTED = "asked"  # the person asked for it to be a rule; named by a digest of its text
    MODEL = "model"  # a model worded it
    ANALYST = "analyst"  # a model worded it, in a release that stored no patterns
    QUALITY = "quality"  # named after a check
    IGNORED = "ignored"  # named by the id of a rule that is being ignored
    UPKEEP = "upkeep"  # named by a rule's id and what is to be done about it
    OWN = "own"  # named by the id of a rule that the person wrote
    LINE = "line"  # named by a digest of a line in an instruction file; an audit proposes it once that is broken
    SHARED = "shared"  # a repository carries it; named by digests of its words and its check, and its author's id

    @staticmethod
    def of(pattern: str) -> "PatternKind | None":
        """The pattern's kind, or None if it has none of ours: a person may write anything in a file."""
        kind, colon, _ = pattern.partition(":")
        return _KINDS.get(kind) if colon else None

    def pattern(self, *name: str) -> str:
        """The pattern of this kind whose name has these parts."""
        return ":".join((self.value, *name))

    def name_in(self, pattern: str) -> str:
        """The pattern's name if it is of this kind, or else the whole pattern."""
        return pattern.removeprefix(self.pattern(""))


_KINDS = {kind.value: kind for kind in PatternKind}


def is_of_line(pattern: str) -> bool:
    """Whether it came from an audit of the person's own."""
    return PatternKind.of(pattern) == PatternKind.LINE


def is_shared(pattern: str) -> bool:
    """Whether it came from a repository, and so from somebody else."""
    return PatternKind.of(pattern) == PatternKind.SHARED
