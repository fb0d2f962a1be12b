"""Writes a project's rules into the hosts' own instruction files, for a team to commit.

Each rule is one list item under the ids of all who exported it. Only ids that are known here are ever added or taken
away, and an item goes with its last id, so the person's text and the rules that teammates exported stay. So it is with
the checks above an item. A rule that is only a reminder is said elsewhere already, and goes where no host looks.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from moodloop.deliver.export_checks import check_to_share, private_rules
from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS, Host, installer
from moodloop.install.their_files import check_writable, read_exactly, remove_leftovers, write_in_place
from moodloop.sense.instruction_files import always_loaded
from moodloop.sense.shared_checks import items_in
from moodloop.sense.shared_files import REMINDERS_FILE
from moodloop.store.home import Home
from moodloop.store.patterns import is_shared
from moodloop.store.projects import Projects
from moodloop.store.records import Event, signal_id
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import open_store
from moodloop.text.redact import holds_credential
from moodloop_hook.delivery import LIMIT_BYTES, would_be_cut
from moodloop_hook.exported.entries import CONFLICT_START, ExportedRule, checks_in, live_items, markers, parse, wording
from moodloop_hook.project import USER_SCOPE

HEADING = "## Rules approved with moodloop"
_PRIVATE = "it repeats an instruction that is in no file which git tracks here"
_TAKEN = "a teammate has exported another under the same id; to replace theirs, delete its `moodloop check` line"

_CODE_OR_DIRECTIVE = re.compile(r"((`{3,}|~{3,}).*?\2|`[^`\n]+`)|(?<!\S)(@[\w./~-]*\w)|<!--", re.S)


@dataclass(frozen=True)
class ExportResult:
    rules: list[Rule]
    written: list[Path]
    left_out: dict[str, str]  # a host's title -> why it has no file that could take the rules
    withheld: dict[str, str]  # a rule's id -> why its trigger and expectation were not exported
    with_secrets: list[Rule]  # not exported at all, since a repository's history keeps them for good


def export(home: Home, checkout: Path, hosts: Sequence[Host]) -> ExportResult:
    """Brings the project's files up to date with its rules. `checkout` has its symlinks resolved."""
    scopes = Projects(home).scopes_at(str(checkout))  # first, since a project that has moved here takes a new name
    stored = load_rules(home)
    here = [rule for rule in stored.active if rule.scope in scopes and not is_shared(rule.meta.pattern)]
    with_secrets = [rule for rule in here if holds_credential(rule.rule)]
    here = [rule for rule in here if rule not in with_secrets]
    with open_store(home) as store:
        withheld = dict.fromkeys(sorted(private_rules(store, here, checkout)), _PRIVATE)
        exported = {digest for event in store.events("delivery", session_id="") for digest in event.checks}
    here = [rule for rule in here if rule.id not in withheld]
    own = {rule.id: "" for rule in stored.active + stored.retired}
    for rule in here:
        try:
            own[rule.id] = check_to_share(rule, checkout)
        except MoodloopError as error:
            withheld[rule.id] = str(error)
    rules = [rule for rule in here if not rule.meta.reminder_only]
    reminders = [rule for rule in here if rule.meta.reminder_only and own[rule.id]]
    if large := next((rule for rule in rules + with_secrets if would_be_cut(rule.rule)), None):
        raise MoodloopError(f"{large.path}: the rule has over {LIMIT_BYTES:,} bytes; shorten it, then export again")

    by_host = _loaded_by_host(checkout)
    reminders_file = (checkout / REMINDERS_FILE).resolve()
    if reminders and reminders_file != checkout / REMINDERS_FILE:
        raise MoodloopError(f"{checkout / REMINDERS_FILE} is behind a link; remove the link, then export again")
    remove_leftovers(home, {checkout / REMINDERS_FILE}.union(*by_host))
    holders = _holders(checkout, by_host)
    wanted, left_out = _rule_files(checkout, hosts if rules else [])
    chosen = _without_repeats(by_host, holders, wanted)
    contents = {file: rules if file in chosen else [] for file in holders | chosen}
    if reminders or (reminders_file == checkout / REMINDERS_FILE and _entries_in(reminders_file)):
        contents[reminders_file] = reminders
    before = {file: read_exactly(file) for file in contents}
    theirs = _checks_of_namesakes(before.values(), here, exported)
    withheld |= {each: _TAKEN for each, check in theirs.items() if own[each] not in ("", check)}
    texts = {file: _updated(file, text, contents[file], own | theirs) for file, text in before.items()}
    changed = sorted(file for file, text in texts.items() if text != before[file])
    for file in changed:
        check_writable(file)
    if (rules or reminders) and changed:  # first, since a run after a kill may find nothing left to change
        with open_store(home) as store:
            now = datetime.now(UTC)
            ids = tuple(rule.id for rule in rules)
            checks = tuple(signal_id(each, check)[:8] for each, check in own.items() if check and each not in theirs)
            store.record(
                Event(type="delivery", timestamp=now, project=scopes[0], rules=ids, via="export", checks=checks)
            )
    for file in changed:
        if texts[file]:
            write_in_place(file, texts[file])
        else:
            file.unlink()
    return ExportResult(rules + reminders, changed, left_out, withheld, with_secrets)


def _checks_of_namesakes(texts: Iterable[str], rules: Sequence[Rule], exported: set[str]) -> dict[str, str]:
    """By id, the checks above these rules that were never `exported` from here.

    An id comes from a rule's words and folder, so two people can have the same, as in dev containers.
    """
    words = {rule.id: wording(rule.rule) for rule in rules}
    return {
        rule_id: check
        for text in texts
        for item in items_in(text)
        for rule_id, check in item.checks.items()
        if words.get(rule_id) == wording(item.text) and signal_id(rule_id, check)[:8] not in exported
    }


def files_holding(home: Home, rule: Rule) -> list[Path]:
    """The files to which the rule was exported, in every known clone of its project."""
    folders = Projects(home).places(rule.scope) if rule.scope != USER_SCOPE else []
    holders = {file for folder in map(Path, folders) for file in _holders(folder, _loaded_by_host(folder))}
    holders.update(Path(folder, REMINDERS_FILE) for folder in folders)
    return sorted(file for file in holders if any(rule.id in entry.ids for entry in _entries_in(file)))


def list_item(rule: Rule) -> str:
    """The rule as a Markdown list item, escaped: hosts take a bare @name for an import, and <!-- for a comment."""
    text = _CODE_OR_DIRECTIVE.sub(lambda found: found[1] or (f"`{found[3]}`" if found[3] else r"\<!--"), rule.rule)
    return "- " + re.sub(r"\n(?=.)", "\n  ", text)


def _rule_files(checkout: Path, hosts: Sequence[Host]) -> tuple[set[Path], dict[str, str]]:
    files, left_out = set(), {}
    for host in hosts:
        try:
            file = installer(host).rule_file(checkout)
            if not file.resolve().is_relative_to(checkout):
                raise MoodloopError(f"{file.name} leads out of the project, where the rules would reach other projects")
            files.add(file.resolve())
        except MoodloopError as error:
            left_out[host.title] = str(error)
    return files, left_out


def _without_repeats(by_host: list[set[Path]], holders: set[Path], wanted: set[Path]) -> set[Path]:
    """The files that are to hold the rules: not one whose hosts all get them from another. New files go first."""
    chosen = holders | wanted
    for file in sorted(chosen, key=lambda file: (file in holders, file)):
        if all(loaded & (chosen - {file}) for loaded in by_host if file in loaded):
            chosen.remove(file)
    return chosen


def _holders(checkout: Path, by_host: list[set[Path]]) -> set[Path]:
    """The project's files that hold exported rules."""
    return {file for file in set().union(*by_host) if file.is_relative_to(checkout) and _entries_in(file)}


def _loaded_by_host(checkout: Path) -> list[set[Path]]:
    return [always_loaded(host, checkout) for host in HOSTS.values()]


def _updated(file: Path, text: str, rules: Sequence[Rule], own: Mapping[str, str]) -> str:
    """The file's text, in which the ids in `own` stand for these rules and no others, each with its check there."""
    bom, ending = "\ufeff" * text.startswith("\ufeff"), "\r\n" if "\r\n" in text else "\n"
    lines = _lines_of(text)
    prose = parse(lines)[1]
    for at in prose:
        if lines[at].startswith(CONFLICT_START):
            raise MoodloopError(f"{file}, line {at + 1}: a merge conflict; resolve it, then export again")
    for at in reversed(prose):
        if checks_in(lines[at]).keys() & own.keys():  # its entry was deleted by hand
            del lines[at]
    updated = "".join(_without_lone_heading(_with_rules(lines, rules, own, ending)))
    if not live_items(updated) >= {wording(rule.rule) for rule in rules}:
        raise MoodloopError(f"{file}: a code fence or comment is never closed, and would swallow the rules; close it")
    return bom + updated


def _with_rules(lines: list[str], rules: Sequence[Rule], own: Mapping[str, str], ending: str) -> list[str]:
    unplaced: dict[str, list[Rule]] = {}
    for rule in rules:
        unplaced.setdefault(wording(rule.rule), []).append(rule)
    entries, prose = parse(lines)
    words = {entry: wording("".join(lines[entry.item_start : entry.end])) for entry in entries}
    owners = {entry: [each for each in entry.ids if each not in own] for entry in entries}
    checks = {each: entry.checks[each] for entry in entries for each in entry.ids if each in entry.checks} | dict(own)
    items = {entry: lines[entry.item_start : entry.end] for entry in entries}

    for text in set(unplaced) & set(words.values()):  # the first item with a rule's words takes all their owners
        first, *repeats = [entry for entry in entries if words[entry] == text]
        wanted = {
            *(rule.id for rule in unplaced.pop(text)),
            *(each for one in (first, *repeats) for each in owners[one]),
        }
        owners[first] = [each for each in first.ids if each in wanted] + sorted(wanted - set(first.ids))
        owners.update((entry, []) for entry in repeats)
    for entry in entries:  # a rule that was reworded keeps its place, unless a teammate still needs the old words
        text = next((text for text, same in unplaced.items() if same[0].id in entry.ids), "")
        if text and not owners[entry]:
            owners[entry], items[entry] = _new_entry(unplaced.pop(text), ending)

    added = []
    for same in unplaced.values():
        ids, item = _new_entry(same, ending)
        added += [ending, *(line + ending for line in markers(ids, checks)), *item]
    headings = [at + 1 for at in prose if lines[at].rstrip() == HEADING]
    end = max([*headings, *(entry.end for entry in entries)], default=len(lines))
    if added and not (headings or entries):
        added = [*([ending] if lines else []), HEADING + ending, *added]
    if added and end and not lines[end - 1].endswith("\n"):
        added.insert(0, ending)
    lines = [*lines[:end], *added, *lines[end:]]

    for entry in reversed(entries):
        if not owners[entry]:
            del lines[_with_blank_before(lines, entry.start) : entry.end]
            continue
        above = markers(owners[entry], checks)
        is_same = above == markers(entry.ids, entry.checks) and entry.checks.keys() <= set(entry.ids)
        if not is_same or items[entry] != lines[entry.item_start : entry.end]:
            lines[entry.start : entry.end] = [*(line + ending for line in above), *items[entry]]
    return lines


def _new_entry(same: list[Rule], ending: str) -> tuple[list[str], list[str]]:
    """The ids and the item's lines, for rules that have the same words."""
    return [rule.id for rule in same], [line + ending for line in list_item(same[0]).split("\n")]


def _without_lone_heading(lines: list[str]) -> list[str]:
    for at in parse(lines)[1]:
        if lines[at].rstrip() == HEADING and next(filter(str.strip, lines[at + 1 :]), "#").lstrip().startswith("#"):
            return lines[: _with_blank_before(lines, at)] + lines[at + 1 :]
    return lines


def _with_blank_before(lines: list[str], at: int) -> int:
    return at - 1 if at and not lines[at - 1].strip() else at


def _lines_of(text: str) -> list[str]:
    """With their ends. Neither git nor the hook takes a CR for one, so a file that has no other gets LF."""
    return re.findall(r".*\n|.+", (text if "\n" in text else text.replace("\r", "\n")).removeprefix("\ufeff"))


def _entries_in(file: Path) -> list[ExportedRule]:
    try:
        return parse(_lines_of(read_exactly(file)))[0]
    except MoodloopError:
        return []
