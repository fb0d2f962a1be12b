"""What a model is shown for an audit: the lines, the rules, what the person keeps saying, and how its drafts did."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from moodloop.audit.model.plan import Question
from moodloop.propose.model_pass.limits import is_excluded
from moodloop.sense.history import History
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.matches import Matches, trusted_matches
from moodloop.store.config import Config
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction
from moodloop.store.signals import Store
from moodloop.text.redact import redacted_excerpt

_LINE_LIMIT = 3000  # characters; of its code too
_CONTEXT_LIMIT = 400
_RULE_LIMIT = 600
_MOST_SAYINGS = 30
_FRAME = 40  # characters of a row besides the line's words

Row = dict[str, Any]


def is_cut(line: InstructionLine) -> bool:
    """Whether the model sees only its start. An exception may be in the rest."""
    return max(len(line.text), len(line.code)) > _LINE_LIMIT


def place_of_line(line: InstructionLine) -> Row:
    """Its file, that file's limits, and what it stands under."""
    file, under = line.source, [redacted_excerpt(text, _CONTEXT_LIMIT) for text in line.context]
    place = {"file": file.name, "for_every_project": file.is_own, "folder": file.folder, "paths": file.paths}
    return {name: value for name, value in (place | {"under": under}).items() if value}


def words_of_line(line: InstructionLine) -> Row:
    text = "" if line.is_code else redacted_excerpt(line.text, _LINE_LIMIT)
    return {name: words for name, words in {"text": text, "code": line.code[:_LINE_LIMIT]}.items() if words}


def sizes_of(lines: Mapping[str, InstructionLine]) -> dict[str, int]:
    """The characters that each line takes in a prompt."""
    sizes = {}
    for place, group in groupby(lines, lambda key: place_of_line(lines[key])):
        for number, key in enumerate(group):
            sizes[key] = _FRAME + size_of(words_of_line(lines[key])) + (0 if number else size_of(place))
    return sizes


def size_of(row: Row) -> int:
    return len(json.dumps(row, ensure_ascii=False))


def line_rows(keys: Mapping[str, str], lines: Mapping[str, InstructionLine], question: Question) -> Iterator[Row]:
    """A row for each of the `keys`, which are by id, and one before them wherever the file or the heading changes."""
    for place, group in groupby(keys.items(), lambda item: place_of_line(lines[item[1]])):
        yield place
        for id_, key in group:
            yield {"id": id_, **words_of_line(lines[key]), **_asked(key, question)}


def rule_row(id_: str, key: str, text: str, question: Question) -> Row:
    return {"id": id_, "text": redacted_excerpt(text, _RULE_LIMIT), **_asked(key, question)}


def sayings(store: Store, config: Config, project: str) -> tuple[dict[str, str], set[str]]:
    """By pattern, the wording of what the person has said in enough sessions; and the sessions that it comes from."""
    matches, entries = Matches(History(store)), load_catalogue(store.home).entries
    found: list[tuple[int, str, str, tuple[str, ...]]] = []
    for pattern in matches.by_pattern:
        entry, worded = entries.get(pattern), matches.model_patterns.get(pattern)
        trusted = trusted_matches(entry, matches, project) if entry else matches.of(pattern, project)
        said = [match for match in trusted if match.message_id]
        if len({match.session_id for match in said}) < config.proposals.said_sessions:
            continue
        if entry:
            found.append((len(said), pattern, entry.rule, ()))
        elif worded and not is_excluded(config, store.projects, worded.project):
            found.append((len(said), pattern, worded.rule, worded.sessions))
        elif PatternKind.of(pattern) == PatternKind.STANDING_ORDER:
            orders = [each for each in matches.evidence(said) if isinstance(each, Instruction) and each.excerpt]
            found += [(len(said), pattern, each.excerpt or "", (each.session_id,)) for each in orders[:1]]
    found = sorted(found, reverse=True)[:_MOST_SAYINGS]
    wordings = {pattern: redacted_excerpt(text, _RULE_LIMIT) for _, pattern, text, _ in found}
    return wordings, {session for *_, sessions in found for session in sessions}


def _asked(key: str, question: Question) -> Row:
    jobs = ["test"] * (key in question.to_draft) + ["compare"] * (key in question.to_compare)
    return {"asked": ", ".join(jobs)} if jobs else {}
