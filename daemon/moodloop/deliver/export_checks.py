"""Chooses the triggers and expectations that may go into a repository."""

import re
from collections.abc import Sequence
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.read.git import GitError, git
from moodloop.sense.instruction_files import InstructionFile, loaded_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.sense.shared_checks import Check, read_check, usable
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule


def checks_to_share(rules: Sequence[Rule], checkout: Path) -> tuple[dict[str, str], dict[str, str]]:
    """By the rule's id: each check as it is to be written, and why each of the others stays here."""
    checks, withheld = {}, {}
    for rule in (rule for rule in rules if rule.meta.trigger or rule.meta.expect):
        meta = rule.meta
        check = Check(trigger=meta.trigger, expect=meta.expect, on_breach=meta.on_breach if meta.expect else "remind")
        try:
            _refuse_local_paths(check.moved(rule.scope, "**"), checkout)
            written = check.moved(rule.scope, "").written
            usable(read_check(written), rule.rule)  # as a teammate will
            checks[rule.id] = written
        except MoodloopError as error:
            withheld[rule.id] = str(error)
    return checks, withheld


def reminders_to_share(reminders: Sequence[Rule], checkout: Path) -> list[Rule]:
    """Not one that came from the repository, nor one for a line that is in no file which the team has."""
    kinds = {rule.id: PatternKind.of(rule.meta.pattern) for rule in reminders}
    files = loaded_files(checkout) if PatternKind.LINE in kinds.values() else []
    lines = tuple(line.pattern for file in files if _is_the_teams(file, checkout) for line in lines_of(file))
    return [
        rule
        for rule in reminders
        if kinds[rule.id] != PatternKind.SHARED
        and (kinds[rule.id] != PatternKind.LINE or rule.meta.pattern.startswith(lines))
    ]


def _is_the_teams(file: InstructionFile, checkout: Path) -> bool:
    if file.is_own or ".local." in file.path.name or not file.path.is_relative_to(checkout):
        return False
    try:
        return not git(checkout, "check-ignore", "--", str(file.path))
    except GitError:  # which is how git says that it is not ignored
        return True


def _refuse_local_paths(check: Check, checkout: Path) -> None:
    folders = "|".join(re.escape(str(each)) for each in (checkout, Path.home(), Path.home().resolve()) if each.name)
    local = re.compile(rf"(?:{folders})(?![\w-])|/(?:home|Users)/\w")
    for key, pattern in check.parts:
        plain = re.sub(r"\\[bs]|\\", lambda escape: " " * (len(escape[0]) - 1), pattern)
        is_absolute = key == "path" and re.search(r"(?:^|^\{(?:[^{}]*,)?)[/~]", pattern)
        if is_absolute or any(not plain[: found.start()][-1:].isalnum() for found in local.finditer(plain)):
            raise MoodloopError("it names a path of this machine; write it as from the project's top, such as src/**")
