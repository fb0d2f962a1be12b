"""An audit in the order and the words in which both the screen and the report give it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moodloop.audit.results import Audit, AuditedLine
from moodloop.sense.instruction_files import InstructionFile
from moodloop.text.formatting import count, one_line, scope_name, tokens
from moodloop.text.redact import redact

BROKEN, COULD_GO = "Broken", "Could go"
_TO_MEND = "To mend"
_TITLES = {
    "broken": BROKEN,
    "repeated": "Written down, and you still have to say it",
    "conflict": "In conflict",
    "stale": _TO_MEND,
    "duplicate": _TO_MEND,
}
_ORDER = (BROKEN, COULD_GO, _TITLES["repeated"], _TITLES["conflict"], _TO_MEND)


class Entry(NamedTuple):
    audited: AuditedLine
    place: str  # FILE:LINE
    text: str
    finding: str  # in whole sentences, with nothing quoted from a session


class Section(NamedTuple):
    title: str
    size: str
    entries: list[Entry]  # what matters most comes first


class Summary(NamedTuple):
    project: str  # its name, without the path
    totals: str
    sections: list[Section]  # those that have something in them
    rest: str  # counts the lines that are in no section
    notes: list[str]  # what was left out or could not be checked


def summarise(audit: Audit, files: Sequence[InstructionFile]) -> Summary:
    titled: dict[str, list[AuditedLine]] = {}
    for audited in sorted(audit.lines, key=_urgency):
        titled.setdefault(COULD_GO if audited.may_go else _TITLES.get(audited.status, ""), []).append(audited)
    sections = [
        Section(title, _size(title, titled[title]), list(map(entry_of, titled[title])))
        for title in _ORDER
        if title in titled
    ]
    others = titled.get("", [])
    totals = _totals(audit, [file for file in files if file.text])
    return Summary(scope_name(audit.project), totals, sections, _rest(others, sections), notes_on(audit, files))


def notes_on(audit: Audit, files: Sequence[InstructionFile]) -> list[str]:
    notes = [*(file.note for file in files if file.note), *audit.notes]
    if any(each.status in ("broken", "repeated") and not each.written for each in audit.lines):
        notes.append("A line that git cannot date is counted in every session.")
    return list(dict.fromkeys(map(shown, notes)))


def entry_of(audited: AuditedLine) -> Entry:
    line, finding = audited.line, audited.detail
    if audited.test and audited.status in ("broken", "kept", "idle"):
        finding += f" Tested: {audited.test.expect.sentence()}"
    return Entry(audited, f"{shown(line.file)}:{line.number}", " ".join(line.text.split()), shown(finding))


def shown(text: str) -> str:
    """On one line, with no secret. A file's name comes from the repository too, and may hold anything."""
    return redact(one_line(text))


def _urgency(audited: AuditedLine) -> tuple[int, int]:
    """Sorts the most broken first, and the dearest of those that could go. Others keep the files' order."""
    return -len(audited.count.breaches) * (audited.status == "broken"), -audited.line.tokens * audited.may_go


def _totals(audit: Audit, files: list[InstructionFile]) -> str:
    lines = f"{count(len(audit.lines), 'line')} in {count(len(files), 'file')}"
    history = f"{count(audit.turns, 'turn')} in {count(audit.sessions, 'session')}" if audit.turns else "no history"
    return f"{lines}, {_cost((file, tokens(file.text)) for file in files)}; {history}"


def _size(title: str, lines: list[AuditedLine]) -> str:
    saving = f", saving {_cost((each.line.source, each.line.tokens) for each in lines)}" if title == COULD_GO else ""
    return count(len(lines), "line") + saving


def _cost(sizes: Iterable[tuple[InstructionFile, int]]) -> str:
    """What a session pays. It loads only its own host's files, and a limited one only for work within the limit."""
    by_host, limited = Counter[str](), 0
    for file, size in sizes:
        if file.folder or file.paths:
            limited += size
        else:
            by_host.update(dict.fromkeys(file.hosts - file.idle, size))
    if not by_host:
        return f"about {count(limited, 'token')} in some sessions" if limited else "no tokens"
    roughly = "about" if len(set(by_host.values())) == 1 else "up to about"
    more = f" and {limited:,} more in some" if limited else ""
    return f"{roughly} {count(max(by_host.values()), 'token')} a session{more}"


def _rest(lines: list[AuditedLine], sections: list[Section]) -> str:
    number = Counter[str](each.status for each in lines)
    remarks = {
        "kept": "kept",
        "idle": "idle (never applied)",
        "unmeasured": "unmeasured, which is no criticism",
    }
    parts = [f"{number[status]:,} {remark}" for status, remark in remarks.items() if number[status]]
    lead = "Found nothing wrong" if number["kept"] or number["idle"] else "No line could be counted"
    return f"{'The rest' if sections else lead}: {'; '.join(parts)}." if parts else ""
