"""The shape of a model's answers about lines, and what is wrong with a draft whatever the history."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from moodloop.audit.model.answers import line_test
from moodloop.audit.results import LineTest
from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS
from moodloop.propose.model_pass.drafting import DraftText
from moodloop.propose.trial import looseness_of
from moodloop.sense.pattern_checks import check_expectation
from moodloop.store.expectations import Expectation, parse_expectation
from moodloop.store.records import Drafting
from moodloop.text.redact import holds_secret
from moodloop_hook.globs import alternatives, matches_path

_FOLDER = re.compile(r"(?:(?!\.\.?/)[\w.@()+ -]{1,60}/){0,8}")


class LineDraft(BaseModel):
    id: str
    breach: str | None = None  # only so that the model thinks of it first
    expect: DraftText = None
    whole: bool | None = None
    folder: str | None = None
    hosts: Annotated[list[str], BeforeValidator(lambda hosts: hosts or [])] = []

    @property
    def plain_folder(self) -> str:
        return (self.folder or "").removeprefix("./").removesuffix("/**").rstrip("/").removesuffix(".")

    @property
    def has_usable_limits(self) -> bool:
        """Without the limits that it was written for, a test would count where the line does not hold."""
        is_folder = not self.plain_folder or _FOLDER.fullmatch(f"{self.plain_folder}/")
        return bool(is_folder) and not holds_secret(self.plain_folder) and HOSTS.keys() >= {*self.hosts}


class Pair(BaseModel):
    line: str
    other: str


class AskedFor(BaseModel):
    line: str
    saying: str


class SettledDrafts(BaseModel):
    expectations: list[LineDraft] = []


class LinesAnswer(SettledDrafts):
    conflicts: list[Pair] = []
    duplicates: list[Pair] = []
    asks_for: list[AskedFor] = []


def checked(draft: Drafting) -> tuple[LineTest | None, str]:
    """The draft as a test, or else why it cannot be one."""
    try:
        check_expectation(expect := parse_expectation(draft.expect))
    except MoodloopError as error:
        return None, str(error)
    if _pays_its_own_debt(expect):
        return None, "each edit that matches its `after` matches its `then` too, so nothing could fail it"
    problem = looseness_of(expect)
    return (None if problem else line_test(draft, expect)), problem


def _pays_its_own_debt(expect: Expectation) -> bool:
    after, then = expect.after, expect.then
    if not (after and after.path and then and then.path) or then.added:
        return False
    return all(matches_path(then.path, glob) for glob in alternatives(after.path))
