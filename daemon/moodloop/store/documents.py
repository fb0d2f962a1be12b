"""Markdown files with front matter, which people edit by hand.

Changes are made in place, key by key and section by section, so that everything else stays as it was saved.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from moodloop.errors import MoodloopError
from moodloop.store import front_matter

FORMAT_VERSION = 1

_FENCED = re.compile(r"\A(\s*---[ \t]*\n)(.*?)^---[ \t]*$\n?(.*)", re.S | re.M)
# A fence that is never closed is mere text, or it would draw the later sections into the rule.
_FENCE_OR_HEADING = re.compile(r"^(?:(`{3,9}+|~{3,9}+).*\n(?:.*\n)*?\1[`~]*[ \t]*|##[^\S\n]+(?P<heading>.*))$", re.M)
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: |$)", re.M)
# A rule stands without these, and people have keys of their own that are spelt the same or nearly so.
_DISPENSABLE = ("expect", "on_breach", "no_expect")
_EXPECT_LINES = re.compile(r"^expect[ \t]*:.*\n(?:[ \t].*\n)*", re.I | re.M)
_RULE = "rule"
_AFTER_THE_RULE = ("why", "backtest", "evidence")
_DATE_SPELLINGS = ("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y")


def _parse_moment(value: object) -> object:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        return datetime.fromisoformat(value.strip().upper().removesuffix(" UTC"))
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(value.strip(), spelling)
    raise ValueError("write dates as 2026-03-31 or 2026-03-31T14:00:00+01:00")


Moment = Annotated[
    datetime, BeforeValidator(_parse_moment), AfterValidator(lambda when: when.replace(tzinfo=when.tzinfo or UTC))
]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class FrontMatter(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


M = TypeVar("M", bound=BaseModel)
D = TypeVar("D")


@dataclass(frozen=True)
class Document(Generic[M]):
    path: Path
    text: str
    meta: M
    body: str
    unfit: dict[str, str] = field(default_factory=dict, kw_only=True)  # what is wrong with each key that was left out

    def require_fit(self) -> None:
        """Raises MoodloopError if a key was left out."""
        for problem in self.unfit.values():
            raise MoodloopError(problem)


def parse_document(path: Path, text: str, model: type[M]) -> Document[M]:
    if line := conflict_line(text):
        raise MoodloopError(f"{path}, line {line}: an unresolved merge conflict; keep one side, and delete the markers")
    fenced = _FENCED.match(text)
    if not fenced:
        raise MoodloopError(f"{path}, line 1: the file must begin with front matter between two lines of ---")
    opening, front, body = fenced.groups()
    first_line = opening.count("\n") + 1
    unfit = {}
    try:
        fields = front_matter.load(front)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        where = f"{path}, line {first_line + (mark.line if mark else 0)}"
        front = _EXPECT_LINES.sub(lambda lines: "\n" * lines[0].count("\n"), front)
        if not _is_yaml(front):
            raise MoodloopError(f"{where}: broken front matter: {problem}") from error
        fields, unfit["expect"] = front_matter.load(front), f"{where}: expect: it is not YAML ({problem})"
    if str(fields.get("v")).isdecimal() and int(fields["v"]) > FORMAT_VERSION:
        raise MoodloopError(f"{path}: written by a newer moodloop (format {fields['v']}); upgrade to use it")
    for name, written, problem in _faults(model, fields):
        unfit.setdefault(
            name, f"{path}, line {first_line + front_matter.line_of(front, written)}: {written}: {problem}"
        )
        if name not in _DISPENSABLE:
            raise MoodloopError(unfit[name])
    meta = model.model_validate({key: value for key, value in fields.items() if key not in unfit})
    return Document(path, text, meta, body, unfit=unfit)


def _faults(model: type[BaseModel], fields: dict[str, object]) -> Iterator[tuple[str, str, str]]:
    """Each field that is wrong, its key as it is written, and the problem."""
    # People may add keys of their own. One that nearly spells a missing key of ours is a slip.
    for key in sorted(fields.keys() - model.model_fields.keys() - {"v"}):
        for meant in get_close_matches(key, model.model_fields.keys() - fields.keys(), n=1, cutoff=0.8):
            if meant not in _DISPENSABLE or meant not in _errors(model, fields | {meant: fields[key]}):
                yield meant, key, f"unknown key; did you mean {meant}?"
    for key, problem in _errors(model, fields).items():
        yield key, key, problem


def _errors(model: type[BaseModel], fields: dict[str, object]) -> dict[str, str]:
    errors: dict[str, str] = {}
    try:
        model.model_validate(fields)
    except ValidationError as error:
        for each in error.errors():
            key, *within = map(str, each["loc"] or [""])
            problem = each["msg"].removeprefix("Value error, ").partition(" or instance of ")[0]
            if within and each["type"] == "extra_forbidden":
                problem = f"{within[-1]} is an unknown key"
            errors.setdefault(key, problem)
    return errors


def _is_yaml(front: str) -> bool:
    try:
        front_matter.load(front)
    except yaml.YAMLError:
        return False
    return True


def conflict_line(text: str) -> int | None:
    """The number of the first line that is one of git's conflict markers."""
    marker = _CONFLICT_MARKER.search(text)
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def compose(meta: BaseModel, body: str) -> str:
    fields = {"v": FORMAT_VERSION} | meta.model_dump(mode="json", exclude_defaults=True)
    return f"---\n{front_matter.dump(fields)}---\n\n{tidy(body)}\n"


def with_fields(text: str, fields: Mapping[str, object]) -> str:
    """The file's text with these keys of its front matter set. None removes one."""
    fenced = _FENCED.match(text)
    assert fenced
    opening, front, body = fenced.groups()
    unreadable = ""
    if _EXPECT_LINES.search(front) and not _is_yaml(front):  # it stays as it was typed, until it is set
        unreadable = "" if "expect" in fields else "".join(_EXPECT_LINES.findall(front))
        front = _EXPECT_LINES.sub("", front)
    for key, value in fields.items():
        plain = value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        front = front_matter.with_key(front, key, plain)
    return f"{opening}{front}{unreadable}---\n{body}"


def _section_span(text: str, heading: str) -> tuple[int, int] | None:
    """The start and end of the text between the line `## heading` and the next section."""
    start = None
    for name, line in _sections(text):
        if start is not None:
            return start, line.start()
        if name == heading.lower():
            start = line.end()
    return None if start is None else (start, len(text))


def _sections(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The headings that begin a section, outside code fences.

    A rule may have headings of its own, even "Why". So it ends only at the last use of a heading of ours.
    """
    lines = [line for line in _FENCE_OR_HEADING.finditer(text) if line["heading"] is not None]
    names = [" ".join(line["heading"].lower().split()) for line in lines]
    last = dict(zip(names, lines, strict=True))
    in_rule = False
    for name, line in zip(names, lines, strict=True):
        if not in_rule or (name in _AFTER_THE_RULE and line is last[name]):
            in_rule = name == _RULE
            yield name, line


def section(text: str, heading: str) -> str | None:
    span = _section_span(text, heading)
    return tidy(text[span[0] : span[1]]) if span else None


def with_section(text: str, heading: str, content: str) -> str:
    span = _section_span(text, heading)
    if not span:
        return f"{text.rstrip()}\n\n## {heading}\n\n{content.strip()}\n"
    rest = text[span[1] :]
    return f"{text[: span[0]]}\n\n{content.strip()}\n" + (f"\n{rest}" if rest else "")


def tidy(text: str) -> str:
    """The text without the blank lines around it and the trailing spaces that editors add or strip."""
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def pick(by_id: Mapping[str, D], prefix: str, noun: str, broken: Mapping[Path, str]) -> D:
    """The document whose id begins with `prefix`. If that is a broken file's, raises its problem."""
    problems = {id_in_name(path): problem for path, problem in broken.items()}
    chosen = pick_id(by_id.keys() | problems, prefix, noun)
    if chosen not in by_id:
        raise MoodloopError(problems[chosen])
    return by_id[chosen]


def pick_id(ids: Collection[str], prefix: str, noun: str) -> str:
    prefix = prefix.strip().lower()
    found = [prefix] if prefix in ids else sorted(each for each in ids if prefix and each.startswith(prefix))
    if len(found) > 1:
        raise MoodloopError(f"{prefix} fits more than one {noun}: {', '.join(found)}")
    if not found:
        listing = "rules" if noun == "rule" else "list"
        raise MoodloopError(f"no {noun} has an id that begins with {prefix!r}; `moodloop {listing}` shows them")
    return found[0]


def id_in_name(path: Path) -> str:
    return path.stem.partition("-")[0]
