"""An expectation: the part of a rule that a program can test on a turn's steps."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, model_validator

from moodloop.store.documents import AnyCase, FrontMatter
from moodloop.store.records import signal_id

OnBreach = Annotated[Literal["count", "remind", "block"], AnyCase]


class Condition(FrontMatter):
    """A command, or an edit. An edit must match both `path` and `added`, where both are given."""

    model_config = ConfigDict(extra="forbid")

    command: str | None = None  # a regular expression, searched for in each command that a shell line runs
    path: str | None = None  # a glob, matched against a file that is edited or written
    added: str | None = None  # a regular expression, searched for in the lines that an edit adds

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.command) == bool(self.path or self.added):
            raise ValueError("give either a `command`, or a `path`, `added` or both")
        return self


class Expectation(FrontMatter):
    model_config = ConfigDict(extra="forbid")

    never: Condition | None = None
    after: Condition | None = None
    then: Condition | None = None
    before: Condition | None = None

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        if (self.after or self.then or self.before) if self.never else not (self.after and self.then):
            raise ValueError("give either `never`, or `after` and `then`, with `before` if you like")
        return self

    @property
    def plain(self) -> dict[str, Any]:
        """As it is written in a file, and as the evaluator takes it."""
        return self.model_dump(exclude_none=True)

    @property
    def key(self) -> str:
        """What its outcomes are stored under. One that has been edited is another, and is counted afresh."""
        return signal_id(self.model_dump_json(exclude_none=True))[:8]

    def sentence(self, code: Callable[[str], str] = "`{}`".format) -> str:
        """It in plain words. `code` marks up a command or a path."""

        def name(condition: Condition) -> str:
            return code(condition.command or condition.path or condition.added or "")

        if self.never:
            return f"Never {'run' if self.never.command else 'edit'} {name(self.never)}."
        assert self.after
        assert self.then
        return f"After {name(self.after)}, {name(self.then)}."
