"""A check is a rule's trigger and expectation as a repository carries them: JSON, in a comment above the rule.

Anybody can write one, so its patterns are run only after `usable` has passed them.
"""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from moodloop.errors import MoodloopError
from moodloop.sense.pattern_checks import check_expectation, check_trigger, fires_on_everything
from moodloop.store.documents import FrontMatter, tidy
from moodloop.store.expectations import Expectation, OnBreach
from moodloop.store.rules import Trigger
from moodloop.text.formatting import hidden_characters
from moodloop.text.redact import holds_secret
from moodloop_hook.delivery import LIMIT_BYTES, would_be_cut
from moodloop_hook.exported.entries import CONFLICT_START, parse
from moodloop_hook.globs import TOP

MOST_CHECKS = 100  # that are looked at in one file or project, since a slow pattern takes time to refuse

_LONGEST = 4000  # characters
_MARKUP = re.compile("[<>@`]")  # could end the comment, import a file or open a code span


class Check(FrontMatter):
    trigger: Trigger | None = None
    expect: Expectation | None = None
    on_breach: OnBreach = "remind"  # as its author has it
    hosts: tuple[str, ...] = ()  # likewise: those that it is limited to, if any

    @property
    def written(self) -> str:
        """As it stands in its comment."""
        text = json.dumps(self.model_dump(exclude_defaults=True), ensure_ascii=False)
        return _MARKUP.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text)

    @property
    def parts(self) -> list[tuple[str, str]]:
        """Each pattern, after its key: `command`, `path` or `added`."""
        trigger = self.trigger.model_dump(include={"command", "path"}, exclude_none=True) if self.trigger else {}
        conditions = self.expect.plain.values() if self.expect else ()
        return [part for condition in (trigger, *conditions) for part in condition.items()]

    def from_top(self, project: str) -> "Check":
        """With each glob that begins with the project's folder written from its top, so that it holds in any clone."""
        fields = self.model_dump(exclude_none=True)
        for part in (fields.get("trigger", {}), *fields.get("expect", {}).values()):
            if part.get("path", "").startswith(f"{project}/"):
                part["path"] = TOP + part["path"].removeprefix(f"{project}/")
        return Check.model_validate(fields)


class Item(NamedTuple):
    """An exported rule as it is written, with nothing checked."""

    number: int  # of its first line, from 1
    ids: tuple[str, ...]
    text: str
    checks: dict[str, str]  # by id, in the order of the ids


class Carried(NamedTuple):
    ids: tuple[str, ...]
    text: str
    trigger: Trigger | None = None
    expect: Expectation | None = None


def carried(text: str) -> dict[int, Carried]:
    """Each exported rule by the number of its item's line, with its first check that can be used."""
    found, looked_at = {}, 0
    for item in items_in(text):
        check = Check()
        for written in dict.fromkeys(item.checks.values()):
            if (looked_at := looked_at + 1) <= MOST_CHECKS:
                with suppress(MoodloopError):
                    check = usable(read_check(written), item.text)
                    break
        found[item.number] = Carried(item.ids, item.text, check.trigger, check.expect)
    return found


def items_in(text: str) -> list[Item]:
    """The exported rules in a file's text. None count while it has a merge conflict."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    entries, prose = parse(lines)
    if any(lines[at].startswith(CONFLICT_START) for at in prose):
        return []
    return [
        Item(
            entry.item_start + 1,
            tuple(entry.ids),
            words,
            {each: entry.checks[each] for each in entry.ids if each in entry.checks},
        )
        for entry in entries
        if (words := _rule_in(lines[entry.item_start : entry.end]))
    ]


def read_check(written: str) -> Check:
    if len(written) > _LONGEST:
        raise MoodloopError(f"it is longer than {_LONGEST:,} characters")
    try:
        return Check.model_validate_json(written.encode(errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise MoodloopError(f"{where}: ".removeprefix(": ") + first["msg"].removeprefix("Value error, ")) from error


def usable(check: Check, rule: str) -> Check:
    """The check of a rule with these words. Raises MoodloopError if it is not fit to be offered."""
    if not (check.trigger or check.expect):
        raise MoodloopError("it has neither a trigger nor an expectation")
    if would_be_cut(rule):
        raise MoodloopError(f"the rule has over {LIMIT_BYTES:,} bytes")
    patterns = [pattern for _, pattern in check.parts]
    if hidden := hidden_characters(" ".join([rule, *patterns])):
        raise MoodloopError(f"it holds characters that you cannot see ({', '.join(hidden)})")
    if any(map(holds_secret, [rule, *patterns, *(pattern.replace("\\", "") for pattern in patterns)])):
        raise MoodloopError("it seems to hold a secret")
    if check.trigger:
        check_trigger(check.trigger)
        if fires_on_everything(check.trigger):
            raise MoodloopError("the trigger matches every command or every file")
    if check.expect:
        check_expectation(check.expect)
    return check


def _rule_in(item: list[str]) -> str:
    """The words of a list item, without its bullet, its indentation and the escape that export adds."""
    text = "\n".join(item).lstrip(" ")[2:]
    return tidy(re.sub(r"\n(?:  |\t)", "\n", text)).strip().replace("\\<!--", "<!--")
