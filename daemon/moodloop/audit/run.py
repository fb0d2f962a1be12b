"""Audits instruction files. It calls no model and files nothing. Hold no lock, since it may fork."""

from collections.abc import Sequence

from moodloop.audit.counts.counting import EXAMPLES, Counts, count_lines, examples_of
from moodloop.audit.forms import plain_tests
from moodloop.audit.model.answers import ModelAnswers
from moodloop.audit.pairs.relations import relations
from moodloop.audit.repeated import Repeats, Said
from moodloop.audit.results import Audit, AuditedLine, LineTest
from moodloop.audit.stale.lines import stale_lines
from moodloop.audit.statuses import judge
from moodloop.capture.replay import SHOWN
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine, lines_of
from moodloop.sense.line_dates import written_at
from moodloop.sense.pattern_checks import why_unusable
from moodloop.sense.shared_checks import carried
from moodloop.store.config import Config
from moodloop.store.records import Signal
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.text.formatting import count, one_line


def audit(store: Store, config: Config, project: str, files: Sequence[InstructionFile], folder: str = "") -> Audit:
    """Every line of the files, with its status. `folder` is the checkout to look at, if not the project's own."""
    lines = [line for file in files for line in lines_of(file)]
    rules = load_rules(store.home, store.projects).for_project(project)
    answers = ModelAnswers(store, project, lines, rules)
    plain = plain_tests(lines, folder or project)
    drafted = {line: test for line in lines if (test := answers.test(line)) and not why_unusable(test.expect)}
    tests = drafted | _exported(lines) | plain
    stale, notes = stale_lines(lines, folder or project)
    related = relations(lines, rules, plain, answers.relations())
    counts = count_lines(store, config, project, tests, written_at(lines), may_fork=True)
    examples, repeats = examples_of(store, config, counts, tests), Repeats(store, config, project, counts)

    result = Audit(project, [], len(counts.began), counts.turns, notes=[*notes, *_unreadable(counts)], folder=folder)
    result.unread = sum(not answers.has_seen(line) for line in lines)
    for line in lines:
        audited = AuditedLine(line, test=tests.get(line), count=counts.of[line], relation=related.get(line))
        said = repeats.of(audited, answers.patterns(line))
        said = said if len({signal.session_id for signal in said}) >= config.proposals.said_sessions else []
        judged = judge(audited, stale.get(line), said, is_unread=not answers.has_seen(line))
        audited.status, audited.detail, audited.may_go = judged
        if audited.status == "broken":
            audited.examples += examples.get(line, ())
        elif audited.status == "repeated" and config.keep_excerpts:
            audited.examples += _quotes(said)
        result.lines.append(audited)
    return result


def _exported(lines: list[InstructionLine]) -> dict[InstructionLine, LineTest]:
    """The tests that exported rules carry."""
    rules = {file: carried(file.text) for file in {line.source for line in lines}}
    found = ((line, rules[line.source].get(line.number)) for line in lines)
    return {line: LineTest(rule.expect) for line, rule in found if rule and rule.expect}


def _quotes(said: list[Said]) -> list[tuple[Signal, str]]:
    """The last that was said in each of the latest sessions."""
    lasts: dict[str, tuple[Signal, str]] = {}
    for signal in said:
        if signal.excerpt:
            lasts.setdefault(signal.session_id, (signal, f"you said “{one_line(signal.excerpt, SHOWN)}”"))
    return list(lasts.values())[:EXAMPLES]


def _unreadable(counts: Counts) -> list[str]:
    problems = counts.problems
    return [f"{count(len(problems), 'transcript')} could not be read: {problems[0]}"] if problems else []
