"""An audit on the screen, and as JSON."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from moodloop.audit.remedies.patch import removal
from moodloop.audit.results import Audit, AuditedLine
from moodloop.audit.summary import BROKEN, COULD_GO, Entry, entry_of, shown, summarise
from moodloop.cli.output import say, width
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.proposal_file import Proposal
from moodloop.text.formatting import count, one_line, visible

Proposals = Mapping[InstructionLine, Proposal]

# Lines of a section, without --all: so few that what could go is still on the first screen of 24 rows.
_IN_FULL, _LISTED = 3, 5
_LONGEST_PLACE = 36  # characters, so that a long path leaves room for the line


def print_audit(
    audit: Audit,
    files: Sequence[InstructionFile],
    proposals: Proposals,
    command: Sequence[str] = ("moodloop audit",),
    *,
    everything: bool = False,
) -> None:
    """`command` is this audit as the person would type it again, in parts that are quoted for a shell."""
    summary = summarise(audit, files)
    say(f"{summary.project}: {summary.totals}", bold=True)
    for section in summary.sections:
        click.echo()
        say(f"{section.title}: {section.size}", bold=True, fg="red" if section.title == BROKEN else "yellow")
        if everything:
            _print_whole(section.entries, proposals)
        else:
            _print_foremost(section.entries, proposals)
        if section.title == BROKEN and proposals:
            say("To stop the agent instead, add `--on-breach block`.", "  ", dim=True)
        if section.title == COULD_GO:
            _offer_patch(audit, command)
    click.echo()
    if summary.rest:
        say(summary.rest, bold=everything)
    if everything:
        listed = {entry.audited.line for section in summary.sections for entry in section.entries}
        _print_whole([entry_of(each) for each in audit.lines if each.line not in listed], {})
    elif audit.lines:
        _say_what_awaits_sessions(audit)
        _suggest("To see every line", [*command, "--all"])
    for note in summary.notes:
        say(note, dim=True)


def _say_what_awaits_sessions(audit: Audit) -> None:
    waiting = [each for each in audit.lines if each.status == "unmeasured" and each.test and not each.count.applied]
    if waiting and audit.turns:
        is_new = any(each.written and not each.count.turns for each in waiting)
        since = " Only the sessions since a line was written count." if is_new else ""
        say(f"{count(len(waiting), 'line has', 'lines have')} a test, which has applied to no turn yet.{since}")


def as_rows(audit: Audit, proposals: Proposals) -> list[dict[str, Any]]:
    return [_as_row(audited, proposals.get(audited.line)) for audited in audit.lines]


def _as_row(audited: AuditedLine, proposal: Proposal | None) -> dict[str, Any]:
    line, other = audited.line, audited.relation and audited.relation.other
    return {
        "file": line.file,
        "line": line.number,
        "text": line.text,
        "tokens": line.tokens,
        "status": audited.status,
        "applied": audited.count.applied,
        "broken": len(audited.count.breaches),
        "detail": shown(audited.detail),
        "last_line": line.last,
        "expect": audited.test and audited.test.expect.plain,
        "written": audited.written and audited.written.isoformat(),
        "examples": [
            {"session": turn.session_id, "turn": turn.turn_id, "time": turn.timestamp.isoformat(), "text": text}
            for turn, text in audited.examples
        ],
        "other": {"file": other.file, "line": other.number}
        if isinstance(other, InstructionLine)
        else other and {"rule": other.id},
        "may_go": audited.may_go,
        "proposal": proposal and proposal.id,
    }


def _print_whole(entries: list[Entry], proposals: Proposals) -> None:
    for entry in entries:
        say(f"{entry.place}  {entry.audited.status}, {count(entry.audited.line.tokens, 'token')}", "  ", bold=True)
        say(entry.text, "    ")
        _print_finding(entry, _examples(entry), proposals)


def _print_foremost(entries: list[Entry], proposals: Proposals) -> None:
    in_full = _IN_FULL - 1 if entries[_IN_FULL:] else _IN_FULL  # the last gives its rows to the list
    for entry in entries[:in_full]:
        _print_line(entry)
        _print_finding(entry, [one_line(text, width() - 4) for text in _examples(entry)[:1]], proposals)
    for entry in entries[in_full:_LISTED]:
        counted, status = entry.audited.count, entry.audited.status
        _print_line(entry, f" ({len(counted.breaches):,} of {counted.applied:,})" if status == "broken" else "")
    if entries[_LISTED:]:
        say(f"and {len(entries) - _LISTED:,} more", "  ")


def _print_line(entry: Entry, after: str = "") -> None:
    place = entry.place if len(entry.place) <= _LONGEST_PLACE else f"…{entry.place[1 - _LONGEST_PLACE :]}"
    room = max(width() - len(place) - len(after) - 4, 20)
    say(f"{place}  {one_line(entry.text, room)}{after}", "  ")


def _print_finding(entry: Entry, examples: list[str], proposals: Proposals) -> None:
    audited = entry.audited
    say(entry.finding, "    ", dim=audited.status not in ("broken", "repeated"))
    for example in examples:
        say(example, "    ", dim=True)
    if proposal := proposals.get(audited.line):
        _suggest("To remind the agent", ["moodloop approve", proposal.id], "    ")
    elif audited.unproposed:
        say(audited.unproposed, "    ")


def _examples(entry: Entry) -> list[str]:
    return [f"{signal.timestamp.astimezone().date()}: {text}" for signal, text in entry.audited.examples]


def git_apply(folder: Path) -> list[str]:
    """The command for a patch of that folder. Run anywhere else, git would skip files without a word."""
    way = min(os.path.relpath(folder), str(folder), key=len)
    return ["git apply"] if way == os.curdir else ["git -C", shlex.quote(way), "apply"]


def _offer_patch(audit: Audit, command: Sequence[str]) -> None:
    found = removal(audit)
    if found.diff:
        some = "" if len(found.lines) == sum(each.may_go for each in audit.lines) else f" {len(found.lines):,} of them"
        _suggest(f"To delete{some}", [*command, "--patch |", *git_apply(found.folder)], "  ")
    for note in found.notes:
        say(shown(note), "  ", dim=True)


def _suggest(purpose: str, command: list[str], indent: str = "") -> None:
    """Prints a command so that it can be copied. A terminal gets a long one on several rows, with backslashes."""
    lead, rows = f"{indent}{purpose}: ", [" ".join(command)]
    if len(lead + rows[0]) > width():
        lead, rows = f"{indent}{purpose}:\n{indent}  ", command[:1]
        for word in command[1:]:
            fits = len(f"{indent}  {rows[-1]} {word} \\") <= width() or not sys.stdout.isatty()
            rows[-1:] = [f"{rows[-1]} {word}"] if fits else [f"{rows[-1]} \\", word]
    click.echo(lead + f"\n{indent}  ".join(click.style(visible(row), fg="cyan") for row in rows))
