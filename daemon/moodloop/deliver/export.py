"""Writes a project's rules into the hosts' own instruction files, for a team to commit.

Each rule is one list item under a comment with its id. Only items whose id is known here are ever changed, so
the person's text and the rules that teammates exported stay as they are.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from moodloop.base.errors import MoodloopError
from moodloop.base.home import Home
from moodloop.deliver.install.hosts import HOSTS, Host
from moodloop.deliver.their_files import check_writable, read_exactly, write_in_place
from moodloop.store.records import Event
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import open_store
from moodloop_hook.exported import marker, words_of
from moodloop_hook.project import USER_SCOPE, projects_of

HEADING = "## Rules approved with moodloop"

_ENTRY = re.compile(
    r"""(?:^\r?\n)?
    ^<!--\ moodloop\ rule\ (?P<id>[a-z0-9]+)\ -->\r?\n
    (?:\s*[-*]\ .*(?:\n|\Z)          # formatters may add a blank line, or change the bullet
       (?:(?:\r?\n)*\ \ .*(?:\n|\Z))*
    )?""",
    re.M | re.X,
)
_LONE_HEADING = re.compile(rf"(?:^\r?\n)?^{HEADING}\r?\n(?=\s*\Z|\s*^#)", re.M)
_CODE_OR_DIRECTIVE = re.compile(r"(```.*?```|`[^`\n]+`)|(?<!\S)(@[\w./~-]*\w)|<!--", re.S)


@dataclass(frozen=True)
class Exported:
    rules: list[Rule]
    written: list[Path]
    left_out: dict[str, str]  # a host's title -> why it has no file that could take the rules


def export(home: Home, checkout: Path, hosts: Sequence[Host]) -> Exported:
    """`checkout` has its symlinks resolved."""
    known = load_rules(home)
    scopes = projects_of(str(checkout))
    rules = [rule for rule in known.active if rule.scope in scopes and not rule.meta.reminder_only]
    entries = {rule.id: f"\n{marker(rule.id)}\n{list_item(rule)}\n" for rule in rules}
    gone = {rule.id: "" for rule in known.active + known.retired}

    holders = _holders(checkout)
    wanted, left_out = _rule_files(checkout, hosts if rules else [])
    chosen = _without_repeats(checkout, holders, wanted)
    before = {file: read_exactly(file) for file in holders | chosen}
    texts = {file: _with_entries(text, gone | entries if file in chosen else gone) for file, text in before.items()}
    changed = sorted(file for file, text in texts.items() if text != before[file])
    for file in changed:
        check_writable(file)
    for file in changed:
        if texts[file]:
            write_in_place(file, texts[file])
        else:
            file.unlink()

    if rules and changed:
        with open_store(home) as store:
            now = datetime.now(UTC)
            store.record(Event(type="delivery", timestamp=now, project=scopes[0], rules=tuple(entries), via="export"))
    return Exported(rules, changed, left_out)


def files_read_by(host: Host, project: Path) -> list[str]:
    """Those that hold exported rules, or would on a branch that has them. Relative, so as to fit any worktree."""
    files = set(host.loaded_files(project))
    with suppress(MoodloopError):
        files.add(host.rule_file(project))
    return sorted(os.path.relpath(file, project) for file in files)


def files_holding(rule: Rule) -> list[Path]:
    holders = _holders(Path(rule.scope)) if rule.scope != USER_SCOPE else ()
    return sorted(file for file in holders if marker(rule.id) in _text_of(file))


def list_item(rule: Rule) -> str:
    """Hosts would take a bare @name for a file to import, and <!-- for the start of something to leave out."""
    text = _CODE_OR_DIRECTIVE.sub(lambda found: found[1] or (f"`{found[2]}`" if found[2] else r"\<!--"), rule.rule)
    return "- " + re.sub(r"\n(?=.)", "\n  ", text)


def _rule_files(checkout: Path, hosts: Sequence[Host]) -> tuple[set[Path], dict[str, str]]:
    files, left_out = set(), {}
    for host in hosts:
        try:
            file = host.rule_file(checkout)
            if not file.resolve().is_relative_to(checkout):
                raise MoodloopError(f"{file.name} leads out of the project, where the rules would reach other projects")
            files.add(file.resolve())
        except MoodloopError as error:
            left_out[host.TITLE] = str(error)
    return files, left_out


def _without_repeats(checkout: Path, holders: set[Path], wanted: set[Path]) -> set[Path]:
    """Leaves out each file whose readers all get the rules from another, new files first."""
    chosen = holders | wanted
    readings = [_loaded(host, checkout) for host in HOSTS.values()]
    for file in sorted(chosen, key=lambda file: (file in holders, file)):
        if all(loaded & (chosen - {file}) for loaded in readings if file in loaded):
            chosen.remove(file)
    return chosen


def _holders(checkout: Path) -> set[Path]:
    """The project's files that hold exported rules."""
    files = {file for host in HOSTS.values() for file in _loaded(host, checkout)}
    return {file for file in files if file.is_relative_to(checkout) and _ENTRY.search(_text_of(file))}


def _loaded(host: Host, checkout: Path) -> set[Path]:
    return {file.resolve() for file in host.loaded_files(checkout)}


def _with_entries(text: str, entries: Mapping[str, str]) -> str:
    """`entries` maps an id to its item, or to nothing if it is to go."""
    newline = "\r\n" if "\r\n" in text else "\n"
    missing = {key: entry.replace("\n", newline) for key, entry in entries.items()}

    def refreshed(found: re.Match[str]) -> str:
        if found["id"] not in entries:
            return found[0]
        entry = missing.pop(found["id"], "")
        return found[0] if words_of(entry) == words_of(found[0]) else entry

    text = _ENTRY.sub(refreshed, text)
    if not (added := "".join(missing.values())):
        return _LONE_HEADING.sub("", text)
    if text and not text.endswith("\n"):
        text += newline
    if HEADING not in text:
        return text + (newline if text else "") + HEADING + newline + added
    end = max(found.end() for found in (*_ENTRY.finditer(text), *re.finditer(f"{HEADING}.*\n", text)))
    return text[:end] + added + text[end:]


def _text_of(file: Path) -> str:
    try:
        return read_exactly(file)
    except MoodloopError:
        return ""
