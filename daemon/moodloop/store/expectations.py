"""An expectation: the part of a rule that a program can test on a turn's steps."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, ConfigDict, ValidationError, model_validator

from moodloop.errors import MoodloopError
from moodloop.store import front_matter
from moodloop.store.documents import AnyCase, FrontMatter
from moodloop.store.records import signal_id
from moodloop.text.formatting import one_line, visible
from moodloop.text.piped_tests import after_piped_tests
from moodloop.text.spelling_out import GAP, spell_out
from moodloop_hook.globs import TOP

OnBreach = Annotated[Literal["count", "remind", "block"], AnyCase]
# One that is copied from a web page may have no-break spaces, and would then never match.
CommandPattern = Annotated[str, AfterValidator(lambda pattern: pattern.replace("\xa0", " "))]
Code = Callable[[str], str]  # marks up a command or a path

_EXAMPLE = "{never: {command: '^npm '}}"
_MANY_CHOICES = re.compile(r"\{(\w+,\w+,\w+)((?:,\w+){6,})\}")


class Condition(FrontMatter):
    """A command, or an edit. An edit must match both `path` and `added`, where both are given."""

    model_config = ConfigDict(extra="forbid")

    command: CommandPattern | None = None  # a regular expression, searched for in each command that a shell line runs
    path: str | None = None  # a glob, matched against a file that is edited or written
    added: str | None = None  # a regular expression, searched for in the lines that an edit adds

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.command) == bool(self.path or self.added):
            raise ValueError("give either a `command`, or a `path`, `added` or both")
        return self

    def phrase(self, code: Code = "`{}`".format, *, ing: bool = False) -> str:
        """What it stands for: "run `npm`" or "edit `src/**`", and with `ing` "running `npm`"."""

        def shown(text: str) -> str:
            return code(visible(text))

        if self.command:
            return f"{'running' if ing else 'run'} {_commands(self.command, shown)}"
        path = self.path or ""
        files = shown(_shortened(path.removeprefix(TOP))) if path.strip("*/") else "any file"
        files += " at the project's top" * path.startswith(TOP)
        if self.added:
            return f"{'adding' if ing else 'add'} {_lines(self.added, shown, f' to {files}')}"
        return f"{'editing' if ing else 'edit'} {files}"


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
    def parts(self) -> list[Condition]:
        return [part for part in (self.never, self.after, self.then, self.before) if part]

    @property
    def key(self) -> str:
        """What its outcomes are stored under. One that has been edited is another, and is counted afresh."""
        return signal_id(self.model_dump_json(exclude_none=True))[:8]

    def sentence(self, code: Code = "`{}`".format) -> str:
        """It in plain words. `code` marks up a command or a path."""
        if self.never:
            return f"Never {self.never.phrase(code)}."
        assert self.after
        assert self.then
        before = f" before {self.before.phrase(code, ing=True)}" if self.before else ""
        also = "also " if not (self.then.command or self.before) else ""
        return f"After {self.after.phrase(code, ing=True)}, {also}{self.then.phrase(code)}{before}."


def parse_expectation(text: str) -> Expectation:
    """The expectation in some YAML or JSON, which may stand under `expect:` as it does in a rule's file."""
    try:
        fields = front_matter.load(text)
        return Expectation.model_validate(fields["expect"] if list(fields) == ["expect"] else fields)
    except (yaml.YAMLError, UnicodeError) as error:
        problem = f"it is not YAML ({getattr(error, 'problem', None) or getattr(error, 'reason', '')})"
        advice = "Put each pattern in single quotes, as in"
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "it"
        keys = ", ".join((Condition if len(first["loc"]) > 1 else Expectation).model_fields)
        problem = {
            "extra_forbidden": f"{where} is an unknown key (known: {keys})",
            "model_type": f"{where} needs keys of its own, with a space after each colon",
            "string_type": f"{where} must be one pattern, in single quotes",
        }.get(first["type"], f"{where}: ".removeprefix("it: ") + first["msg"].removeprefix("Value error, "))
        advice = "For example:"
    raise MoodloopError(f"the expectation cannot be used: {one_line(problem)}. {advice} {_EXAMPLE}")


def _commands(pattern: str, code: Code) -> str:
    if (rest := after_piped_tests(pattern)) != pattern and (into := spell_out(rest)):
        return f"tests piped into {_either(into.texts, code)}"
    if not (spelt := spell_out(pattern)):
        return f"a command that matches {code(pattern)}"
    names_programs = spelt.at_start or all(text[0].islower() for text in spelt.texts)
    what = _either(spelt.texts, code) + (" with nothing after it" if spelt.at_end else "")
    lacking = [text.removeprefix(f"{spelt.texts[0]} {GAP} ") for text in spelt.exceptions]
    is_lack = lacking and len(spelt.texts) == 1 and set(lacking).isdisjoint(spelt.exceptions)
    unless = f" without {_either(lacking, code)}" if is_lack else _except(spelt.exceptions, code)
    return ("" if names_programs else "a command with ") + what + unless


def _lines(pattern: str, code: Code, where: str) -> str:
    if not (spelt := spell_out(pattern)):
        return f"a line that matches {code(pattern)}{where}"
    what = _either(spelt.texts, code) + _except(spelt.exceptions, code)
    if spelt.at_end:
        return f"a line that {'is' if spelt.at_start else 'ends with'} {what}{where}"
    return ("a line that begins with " if spelt.at_start else "") + what + where


def _shortened(glob: str) -> str:
    """The glob, with a long list of choices cut: `*.{py,js,ts and 14 more}`."""
    return _MANY_CHOICES.sub(lambda found: f"{{{found[1]} and {found[2].count(',')} more}}", glob)


def _except(texts: list[str], code: Code) -> str:
    return f" (other than {_either(texts, code)})" if texts else ""


def _either(texts: list[str], code: Code) -> str:
    *others, last = map(code, texts)
    return f"{', '.join(others)} or {last}" if others else last
