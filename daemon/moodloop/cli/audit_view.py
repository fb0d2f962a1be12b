"""An audit on the screen, and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from moodloop.audit.results import Audit, AuditedLine
from moodloop.audit.summary import BROKEN, COULD_GO, Entry, entry_of, summarise
from moodloop.cli.output import say, width
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.proposal_file import Proposal
from moodloop.text.formatting import count, one_line, visible

Proposals = Mapping[InstructionLine, Proposal]

_SHOWN = 3  # lines of a section, without --all
_LEAST_TEXT = 40  # characters of a line, however long its file's name


def print_audit(
    audit: Audit,
    files: Sequence[InstructionFile],
    proposals: Proposals,
    command: str,
    apply: str,
    *,
    everything: bool = False,
) -> None:
    """`command` is this audit as the person typed it, and `apply` what takes its patch."""
    summary = summarise(audit, files)
    say(f"{summary.project}: {summary.totals}", bold=True)
    for section in summary.sections:
        shown = section.entries if everything else section.entries[:_SHOWN]
        cut = f" (the first {_SHOWN})" if len(shown) < len(section.entries) else ""
        _heading(f"{section.title}: {section.size}{cut}", "red" if section.title == BROKEN else "yellow")
        for entry in shown:
            _print_entry(entry, proposals, whole=everything)
        if section.title == COULD_GO:
            _suggest("To delete them", f"{command} --patch | {apply}", "  ")
    listed = {entry.audited.line for section in summary.sections for entry in section.entries}
    if summary.rest:
        _heading(summary.rest, None)
    if everything:
        for audited in audit.lines:
            if audited.line not in listed:
                _print_entry(entry_of(audited), proposals, whole=True)
    elif summary.rest or any(len(section.entries) > _SHOWN for section in summary.sections):
        _suggest("To see every line", f"{command} --all")
    for note in audit.notes:
        say(note, dim=True)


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
        "detail": audited.detail,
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


def _heading(text: str, colour: str | None) -> None:
    click.echo()
    say(text, bold=bool(colour), fg=colour)


def _print_entry(entry: Entry, proposals: Proposals, *, whole: bool) -> None:
    audited, room = entry.audited, max(width() - len(entry.place) - 4, _LEAST_TEXT)
    say(f"{entry.place}  {entry.text if whole else one_line(entry.text, room)}", "  ")
    status = f"{audited.status}, {count(audited.line.tokens, 'token')}. " if whole else ""
    say(status + entry.finding, "    ", dim=audited.status not in ("broken", "repeated"))
    for turn, text in audited.examples[: None if whole else 1]:
        example = f"{turn.timestamp.astimezone().date()}: {text}"
        say(example if whole else one_line(example, max(width() - 4, _LEAST_TEXT)), "    ", dim=True)
    if proposal := proposals.get(audited.line):
        _suggest("To remind the agent", f"moodloop approve {proposal.id}", "    ")


def _suggest(purpose: str, command: str, indent: str = "") -> None:
    """Prints a command in one piece, so that it can be copied."""
    gap = " " if len(f"{indent}{purpose}: {command}") <= width() else f"\n{indent}  "
    click.echo(f"{indent}{purpose}:{gap}{click.style(visible(command), fg='cyan')}")
