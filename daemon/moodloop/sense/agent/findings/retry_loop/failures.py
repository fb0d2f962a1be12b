"""What went wrong in each failed step, and whether two steps went wrong in the same way."""

import re
from dataclasses import dataclass
from functools import cached_property, partial

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.outputs import printed_failure, shows_a_log
from moodloop.sense.agent.runs import CheckRun, failure_lines

_SAME = 0.6  # the share of two failures' lines that they must have in common
_TELLING = 25  # characters; a shorter message, such as a bare assertion's, may come from anywhere
_VARYING = re.compile(r"0x[0-9a-f]+|/tmp/\S+|\b[0-9a-f]{7,}\b|\d[\d.]*+(?: ?m?s\b)?|[\W_]")
_DURATION = re.compile(r"(?<![\d.])\d[\d.]*+ ?(?:m?s|sec\w*)\b")
# Counts, closing words and warnings, which are alike whatever failed.
_SUMMARY = re.compile(
    r"""\d\ (?:tests?\ )?(?:fail|pass|error|problem|issue|example|expect|assertion)
    | (?:failures|failed|errors)[:=]\ *\d
    | ^\W*+(?:fail|failed|failures|errors)\W*$ | ^fail\s+\S+\s+(?:[\d.]+s|\[) | build\ fail | could\ not\ compile
    | exit(?:ed)?\  | task\ failed | elifecycle | npm\ err | make.{0,4}:\ \* | were\ emitted | for\ more\ information
    | err_pnpm_recursive | run\ failed: | some\ tests\ failed
    | re-run\ maven | failed\ to\ execute\ goal | \[help\ \d | ^\[error\]\W*+(?:compilation\ error\W*)?$
    | traceback | ^\s*+(?:at\ |file\ ") | \^- | [a-z]warning:\ """,
    re.VERBOSE,
)
# The line on which a runner names a test that failed.
_FAILED_TEST = re.compile(
    r"""(?:●|✖|×|\(fail\)|---\ fail:|^\s*+\d+\)|^\s*+failed(?!\ (?:to|assert|example|test))"""
    r"""|^(?:fail|error):(?=\ test_)|^not\ ok\ \d+\ -)\ (?:\[\w+\]\ ›\ \S+\ )?([^\[(]+)"""
    r"""|^(?:test\ )?(.+?)\ (?:\.\.\.\ )?failed$""",
    re.VERBOSE,
)
_EXCEPTION = re.compile(r"\b\w{1,60}(?:error|exception): .+")
_COUNT = re.compile(
    r"(?<![\w.:])([1-9]\d{0,5}) (?:tests? )?(?:fail|error|problem|issue|offense)"
    r"|(?:failures|failed)[:=] {0,8}([1-9]\d{0,5})"
)
_GIVES_CAUSE = re.compile(r": \S|Error|Exception|[Tt]imed [Oo]ut")
# Too little to call one run a failure, but enough when it comes back after each fix.
_SOUNDS_WRONG = re.compile(
    r"""^.{0,120}?(?: \w(?:Error|Exception):\ | "error":\ ?["{] | \b[fF]ailed\ to\  | HTTP(?:/[\d.]{1,3})?\ [45]\d\d\b
    | \b(?:nan|NaN)\b ).{0,200}""",
    re.VERBOSE | re.MULTILINE,
)
_TARGET = re.compile(r"(?<!\S)[^\s./]{0,200}+[./]\S++")
_ENDING = 1000  # characters
_TIMED_OUT = re.compile(r"^.{0,40}\btimed out after\b.*", re.MULTILINE | re.IGNORECASE)


@dataclass
class Failure:
    step: int  # counted from 1
    command: str
    output: str
    run: CheckRun | None  # None for a command that is no check
    line: str = ""  # the line that says that it failed, where no runner's summary does
    is_doubtful: bool = False  # the line only sounds like a failure, and the command did not say that it was one

    @property
    def check(self) -> str:
        return self.run.name if self.run else ""

    @cached_property
    def errors(self) -> list[str]:
        """Its lines that tell one failure from another. A command that is no check has one, at the end.

        A script's bare verdict, such as "Validation failed", gives no cause, so the lines above it count too.
        """
        is_verdict = bool(self.line) and not self.is_doubtful and not _GIVES_CAUSE.search(self.line)
        if self.line and not is_verdict and not _SUMMARY.search(self.line.lower()):
            return [self.line.lower()]
        lines = self.run.failure_lines if self.run else failure_lines(self.output[-_ENDING:])
        errors = [line for line in lines if not _SUMMARY.search(line)]
        return errors if self.run or is_verdict else errors[-1:]

    @cached_property
    def signature(self) -> frozenset[str]:
        """What went wrong, without numbers."""
        if self.errors:
            return frozenset(_VARYING.sub("", line) for line in self.errors)
        # With nothing but a summary to go by, its counts are what tells two failures apart.
        ending = self.output[-300:].lower().strip().split("\n")[-3:]
        return frozenset(_DURATION.sub("", line) for line in ending if not line.startswith("exit code"))

    @cached_property
    def tests(self) -> set[str]:
        """The names of the tests that failed."""
        names = (found[1] or found[2] for line in self.errors if self.run and (found := _FAILED_TEST.search(line)))
        return {name.partition(" - ")[0].strip() for name in names}

    @cached_property
    def exceptions(self) -> set[str]:
        """The messages of its exceptions, which read alike whatever command met them."""
        messages = (_VARYING.sub("", found[0]) for line in self.errors if (found := _EXCEPTION.search(line)))
        return {message for message in messages if len(message) >= _TELLING and not message.startswith("assert")}

    @cached_property
    def count(self) -> int:
        """How many errors or failed tests its summary counts, or 0 if it has none."""
        counts = _COUNT.findall(self.output[-600:].lower())
        return max((int(before or after) for before, after in counts), default=0)

    def is_like(self, earlier: "Failure") -> bool:
        """Whether it is the earlier failure again, or what is left of it."""
        if self.tests and earlier.tests and self.tests.isdisjoint(earlier.tests):
            return False  # other tests, however alike the runner's words for them
        if self.is_doubtful and not set(_TARGET.findall(self.command)) & set(_TARGET.findall(earlier.command)):
            return False  # one refusal from several addresses or scripts may be what was wanted
        if not any(self.signature):
            return self.command == earlier.command and self.signature == earlier.signature
        if self.exceptions and self.exceptions == earlier.exceptions:
            return True
        shared = len(self.signature & earlier.signature)
        is_part = self.tests and self.tests < earlier.tests
        return shared >= _SAME * len(self.signature if is_part else self.signature | earlier.signature)

    def is_ended_by(self, passed: str | None, command: str) -> bool:
        """Whether a step that did not fail, with its passing check if it has one, puts an end to it."""
        return self.check == passed if self.run else self.command == command

    def is_less_than(self, earlier: "Failure") -> bool:
        """Whether less is wrong than before. A narrower run, or another filter, only shows less."""
        is_same_command = self.command == earlier.command
        is_same_run = self.run and earlier.run and (self.check, self.run.scope) == (earlier.check, earlier.run.scope)
        if self.count and earlier.count and (is_same_command or is_same_run):
            return self.count < earlier.count
        if self.tests and earlier.tests:
            return is_same_command and len(self.tests) < len(earlier.tests)
        is_whole = self.run is not None and not self.run.is_cut
        return is_same_command and (
            self.signature < earlier.signature or (is_whole and len(self.errors) < len(earlier.errors))
        )


def failures_of(facts: TurnFacts) -> dict[int, Failure]:
    """The failures by step: of checks, of other commands, and of whatever ended with an error and no verdict."""
    runs = {run.step: run for run in sorted(facts.runs, key=lambda run: run.status == "failed")}
    failures = {}
    for number in {*runs, *facts.failed_commands, *(action.step for action in facts.actions if action.runs_code)}:
        step, run = facts.steps[number - 1], runs.get(number)
        found = partial(Failure, number, step.command, step.output)
        if run and run.status == "failed":
            failures[number] = found(run)
        elif number in facts.failed_commands:
            failures[number] = found(None, facts.failed_commands[number])
        elif run and run.status == "passed":
            continue
        elif run and (timed_out := _TIMED_OUT.search(f"{step.output[:200]}\n{step.output[-200:]}")):
            failures[number] = found(run, timed_out[0])
        elif run and (line := printed_failure(step.output)):
            failures[number] = found(run, line)
        elif not shows_a_log(step.command) and (lines := _SOUNDS_WRONG.findall(step.output[-_ENDING:])):
            failures[number] = found(run, lines[-1], is_doubtful=step.ok is not False)
    return failures
