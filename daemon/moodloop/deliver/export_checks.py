"""Chooses the triggers, expectations and reminders that may go into a repository."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.read.git import tracked
from moodloop.sense.instruction_files import loaded_files, named_files
from moodloop.sense.instruction_lines import InstructionLine, lines_of
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.rule_labels import RuleLabeller
from moodloop.sense.shared_checks import Check, read_check, usable
from moodloop.store.records import Pattern
from moodloop.store.rules import Rule
from moodloop.store.signals import Store


def check_to_share(rule: Rule, checkout: Path) -> str:
    """As it is to be written, or "" if the rule has none. Raises MoodloopError, with the reason, if it stays here."""
    meta = rule.meta
    if not (meta.trigger or meta.expect):
        return ""
    on_breach = meta.on_breach if meta.expect else "remind"
    check = Check(trigger=meta.trigger, expect=meta.expect, on_breach=on_breach, hosts=rule.hosts).from_top(rule.scope)
    _refuse_local_paths(check, checkout)
    usable(read_check(check.written), rule.rule)  # as a teammate will
    return check.written


def private_rules(store: Store, rules: Sequence[Rule], checkout: Path) -> set[str]:
    """The ids of those that repeat an instruction which the team does not have, such as one in CLAUDE.local.md."""
    repeats = [rule for rule in rules if rule.meta.reminder_only or rule.meta.for_line]
    if not repeats:
        return set()
    lines = _tracked_lines(repeats, checkout)
    labeller = RuleLabeller(load_catalogue(store.home), {each.pattern: each for each in store.signals(Pattern)})

    def team_has(rule: Rule) -> bool:
        if rule.meta.for_line:  # it has that very line's words
            return any(line.pattern == rule.meta.pattern for line in lines)
        return any(other.rule == rule.rule for other in rules if other not in repeats) or any(
            labeller.says(line.pattern, line.text, rule.meta.pattern, rule.rule) for line in lines
        )

    return {rule.id for rule in repeats if not team_has(rule)}


def _tracked_lines(rules: Sequence[Rule], checkout: Path) -> list[InstructionLine]:
    """Of the files that the hosts load, and of any others that were audited for these rules, in whichever clone."""
    paths = {file.path for file in loaded_files(checkout) if file.text}
    for rule, path in ((rule, Path(rule.meta.for_line.file)) for rule in rules if rule.meta.for_line):
        paths |= {path, (checkout / os.path.relpath(path, rule.scope)).resolve()}
    shared = (path for path in tracked(checkout, paths) if path.is_file() and not path.is_symlink())
    return [line for file in named_files(shared, checkout) for line in lines_of(file)]


def _refuse_local_paths(check: Check, checkout: Path) -> None:
    folders = "|".join(re.escape(str(each)) for each in (checkout, Path.home(), Path.home().resolve()) if each.name)
    local = re.compile(rf"(?:{folders})(?![\w-])|/(?:home|Users)/\w")
    for key, pattern in check.parts:
        plain = re.sub(r"\\[bs]|\\", lambda escape: " " * (len(escape[0]) - 1), pattern)
        is_absolute = key == "path" and re.search(r"(?:^|^\{(?:[^{}]*,)?)[/~]", pattern)
        if is_absolute or any(not plain[: found.start()][-1:].isalnum() for found in local.finditer(plain)):
            raise MoodloopError("it names a path of this machine; write it as from the project's top, such as src/**")
