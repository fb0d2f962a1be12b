"""Chooses the triggers and expectations that may go into a repository."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.read.git import GitError, ignored
from moodloop.sense.instruction_files import named_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.sense.shared_checks import Check, read_check, usable
from moodloop.store.patterns import is_shared
from moodloop.store.rules import ForLine, Rule


def checks_to_share(rules: Sequence[Rule], checkout: Path) -> tuple[dict[str, str], dict[str, str]]:
    """By the rule's id: each check as it is to be written, and why each of the others stays here."""
    checks, withheld = {}, {}
    for rule in (rule for rule in rules if rule.meta.trigger or rule.meta.expect):
        meta = rule.meta
        on_breach = meta.on_breach if meta.expect else "remind"
        check = Check(trigger=meta.trigger, expect=meta.expect, on_breach=on_breach, hosts=rule.hosts)
        check = check.from_top(rule.scope)
        try:
            _refuse_local_paths(check, checkout)
            usable(read_check(check.written), rule.rule)  # as a teammate will
            checks[rule.id] = check.written
        except MoodloopError as error:
            withheld[rule.id] = str(error)
    return checks, withheld


def reminders_to_share(reminders: Sequence[Rule], checkout: Path) -> list[Rule]:
    """Not one that came from the repository, nor one for a line that is in no file which the team has."""
    ours = (rule for rule in reminders if not is_shared(rule.meta.pattern))
    return [rule for rule in ours if not rule.meta.for_line or _team_has(rule.meta.for_line, rule, checkout)]


def _team_has(place: ForLine, rule: Rule, checkout: Path) -> bool:
    path = Path(place.file)
    if path.is_relative_to(rule.scope) and not path.is_relative_to(checkout):  # it was audited in another clone
        path = checkout / path.relative_to(rule.scope)
    if not (path.is_relative_to(checkout) and path.is_file()) or ".local." in path.name:
        return False
    with suppress(GitError):
        if ignored(checkout, [str(path.relative_to(checkout))]):
            return False
    return any(line.pattern == rule.meta.pattern for file in named_files([path], checkout) for line in lines_of(file))


def _refuse_local_paths(check: Check, checkout: Path) -> None:
    folders = "|".join(re.escape(str(each)) for each in (checkout, Path.home(), Path.home().resolve()) if each.name)
    local = re.compile(rf"(?:{folders})(?![\w-])|/(?:home|Users)/\w")
    for key, pattern in check.parts:
        plain = re.sub(r"\\[bs]|\\", lambda escape: " " * (len(escape[0]) - 1), pattern)
        is_absolute = key == "path" and re.search(r"(?:^|^\{(?:[^{}]*,)?)[/~]", pattern)
        if is_absolute or any(not plain[: found.start()][-1:].isalnum() for found in local.finditer(plain)):
            raise MoodloopError("it names a path of this machine; write it as from the project's top, such as src/**")
