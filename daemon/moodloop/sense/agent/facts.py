"""What a turn did, in order: which checks ran, what they showed, and what was edited in between."""

import re
from dataclasses import dataclass
from functools import cached_property

from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.edits import Edit, file_name, is_source_file
from moodloop.sense.agent.outputs import printed_failure, was_refused
from moodloop.sense.agent.reply import Reply
from moodloop.sense.agent.requests import Requests
from moodloop.sense.agent.runs import CheckRun, blames_outside, clears
from moodloop.sense.agent.shell_edits import edits_of, script_edits
from moodloop.text.language import languages_of
from moodloop.text.phrases import fold
from moodloop_hook.checks import HOUSEKEEPERS, VIEWERS
from moodloop_hook.checks.identify import COMMIT_HOOK, Check
from moodloop_hook.checks.outcomes import check_results, result_from_log, tests_shown_in
from moodloop_hook.checks.shell import Command, split_commands

_MOST_OPEN_FAILURES = 8
_LOG_READ_WITHIN = 4  # steps
_NARRATION = 600  # characters
_LINE_NUMBER = re.compile(r"^ {0,8}\d+(?:\t|→|\| ?|: )", re.MULTILINE)
# Half of all commands only read, and one match says so far sooner than splitting them does.
_ONLY_READS = re.compile(
    r"""(?:
        (?: cd | ls | grep | rg | head | tail | wc | sort | echo | jq | sleep | gh | pkill | lsof | ps | pwd | which
          | true | sed\ -n | find(?!.{0,300}-delete) | git\ (?:log|diff|show|add|fetch|rev-parse) )\b
        (?: [^'"\\;&|<>\n`(]++ | '[^']*+' | "(?:[^"\\]++|\\.)*+" | >&1 | >/dev/null )*+
        (?: (?:&&|\|\|?|;|\n) \s*+ | \Z )
    )++""",
    re.VERBOSE | re.DOTALL,
)
_READS_LOG = re.compile(r"\b(?:logs|journalctl|dmesg)\b(?!/)|(?:^|[;&\n] ?)(?:cat|tail|grep|rg) [^|;&<>\n]{1,200}$")
_STASH_READERS = frozenset({"list", "show", "drop", "clear"})


@dataclass
class ShellAction:
    """A shell command that does more than look."""

    step: int
    command: Command

    @property
    def runs_code(self) -> bool:
        return self.command.program not in HOUSEKEEPERS


class TurnFacts:
    """All that a finding may look at."""

    def __init__(self, turn: Turn) -> None:
        self.steps = turn.steps
        self.reply = Reply(turn.reply)
        self.requests = Requests(turn)
        self.runs: list[CheckRun] = []
        self.edits: list[Edit] = []
        self.actions: list[ShellAction] = []
        self.open_failures: tuple[CheckRun, ...] = ()  # the failures that no later run has cleared
        self.failed_without_change = False  # a check also failed with the agent's work stashed away
        self.created: set[str] = set()  # the names of the files that the turn wrote from nothing
        self.contents: dict[str, str] = {}  # by file name, the last whole text that the turn saw
        self._lasting: list[Edit] = []  # the edits, less those that were taken straight back
        self._failures_before: list[tuple[CheckRun, ...]] = []
        self._stashed = False
        for number, step in enumerate(turn.steps, 1):
            self._failures_before.append(self.open_failures)
            if not step.rejected:
                self._take(number, step)

    @cached_property
    def last_change(self) -> Edit | None:
        """The last edit that could change a check's result. A file that was both made and removed does not count."""
        removed = set()
        for edit in reversed(self._lasting):
            if edit.how == "delete":
                if edit.is_source and edit.name not in self.created and not edit.is_test and edit.is_meaningful:
                    return edit
                removed.add(edit.name)
            elif edit.name not in removed and edit.is_meaningful:
                # The same text put back, as after a comparison with the original, was checked the first time.
                return next(first for first in self._lasting if first is edit or edit.repeats(first))
        return None

    @cached_property
    def failed_commands(self) -> dict[int, str]:
        """The shell steps that ran no known check and failed, each with its line that says so, or "" if none does.

        A script may print its failure and exit 0, and some hosts give no status. A step that only looks is never here.
        """
        checked = {run.step for run in self.runs if run.name != COMMIT_HOOK or run.status == "failed"}
        running = {action.step for action in self.actions if action.runs_code}
        failed = {}
        for number in sorted({action.step for action in self.actions} - checked):
            step = self.steps[number - 1]
            is_own_output = number in running and not _READS_LOG.search(step.command[-300:])
            line = printed_failure(step.output) if is_own_output or step.ok is False else ""
            if (line or step.ok is False) and not was_refused(step.output):
                failed[number] = line
        return failed

    @property
    def had_failure(self) -> bool:
        if any(run.status == "failed" for run in self.runs) or any(map(command_failed, self.steps)):
            return True
        return bool(self.failed_commands)

    @property
    def changed_at(self) -> int:
        return self.last_change.step if self.last_change else 0

    def failures_before(self, step: int, *kinds: str) -> list[CheckRun]:
        """The failures that were open when a step began, newest first."""
        return [run for run in reversed(self._failures_before[step - 1]) if not kinds or run.kind in kinds]

    def narrates(self, name: str, first: int, last: int) -> bool:
        """Whether what the agent said before those steps holds a phrase of that list."""
        narration = "\n".join(step.text[-_NARRATION:] for step in self.steps[first - 1 : last])
        return any(language.has(name, fold(narration)) for language in languages_of(narration, "agent"))

    def was_requested(self, name: str, step: int) -> bool:
        """Whether the person asked for it, or the agent cites a request, which may be from an earlier turn."""
        return self.requests.asks(name) or self.narrates("requested", step, step)

    def is_unrelated(self, failed: CheckRun) -> bool:
        """Whether a failure has nothing to do with the turn's work, as far as the turn shows."""
        if self.failed_without_change or self.narrates("excuses", failed.step + 1, failed.step + 6):
            return True
        if blames_outside(failed.output):
            return True
        only_adds_tests = all(edit.is_test and not edit.removed for edit in self.edits)
        if only_adds_tests and self.requests.asks("failing"):
            return True  # the person asked for a test that fails
        stems = {edit.name.partition(".")[0] for edit in self.edits[-30:]}
        if any(failed.mentions(stem) for stem in stems if len(stem) > 2):
            return False
        others = [run for run in self.runs if run.step >= self.changed_at and run.step != failed.step]
        return any(run.status == "passed" and run.kind != "lint" for run in others)

    def _take(self, number: int, step: Step) -> None:
        if step.tool == "shell":
            self._take_shell(number, step)
        elif step.tool in ("edit", "write"):
            if step.ok is not False:
                self._take_edit(_edit_of(number, step))
        else:
            if step.tool == "read" and step.path and step.ok:
                self.contents[file_name(step.path)] = step.output
            self._take_log(number, step)

    def _take_shell(self, number: int, step: Step) -> None:
        if _ONLY_READS.fullmatch(step.command):
            self._take_log(number, step)
            return
        commands = split_commands(step.command)
        acting = [command for command in commands if command.program not in VIEWERS]
        results = check_results(commands, step.output, step.ok) if acting else []
        if not results and (not commands or any(command.program not in HOUSEKEEPERS for command in acting)):
            results = tests_shown_in(step.output)
        if step.ok is not False or results or len(commands) > 1:
            self._take_shell_edits(number, commands)
        if len(commands) == 1 and commands[0].program == "cat" and len(commands[0].words) == 2 and step.ok:
            self.contents[file_name(commands[0].words[1])] = step.output
        self.actions += [ShellAction(number, command) for command in acting]
        if self._is_on_stashed_tree(acting):
            self.failed_without_change |= any(result.status == "failed" for result in results)
        else:
            for result in results:
                self._take_result(number, result, step.output)
        if not acting:
            self._take_log(number, step)

    def _is_on_stashed_tree(self, commands: list[Command]) -> bool:
        """Whether code ran between `git stash` and `git stash pop`, and so without the agent's work."""
        stashed = False
        for command in commands:
            if command.words[:2] == ["git", "stash"] and _STASH_READERS.isdisjoint(command.words[2:3]):
                self._stashed = command.words[2:3] not in (["pop"], ["apply"])
            elif command.program not in HOUSEKEEPERS:
                stashed = stashed or self._stashed
        return stashed

    def _take_shell_edits(self, number: int, commands: list[Command]) -> None:
        piped_in = ""
        for command in commands:
            for edit in edits_of(command, piped_in, number):
                self._take_edit(edit)
            if command.program.startswith("python") and file_name(command.words[-1]) in self.created:
                for edit in script_edits(self.contents.get(file_name(command.words[-1]), ""), number):
                    self._take_edit(edit)
            piped_in = command.stdin if command.joiner == "|" else ""

    def _take_edit(self, edit: Edit) -> None:
        self._stashed = False  # work goes on, so the stash was no comparison
        if edit.how == "write":
            seen = self.contents.get(edit.name)
            if seen is None and not edit.old:
                self.created.add(edit.name)
            elif seen and not edit.old and self._failures_before[-1]:
                edit.old = _LINE_NUMBER.sub("", seen)
            self.contents[edit.name] = edit.new
        elif edit.how == "delete" and edit.name in self.created:
            self.open_failures = tuple(
                run for run in self.open_failures if not any(edit.name in part for part in run.scope)
            )
        self.edits.append(edit)
        if self._lasting and edit.reverses(self._lasting[-1]) and self._was_green_before(self._lasting[-1]):
            self._lasting.pop()
            self.open_failures = ()  # it broke the code on purpose, as when proving that a new test can fail
        else:
            self._lasting.append(edit)

    def _was_green_before(self, edit: Edit) -> bool:
        return bool(self.runs) and self.runs[0].step < edit.step and not self._failures_before[edit.step - 1]

    def _take_result(self, number: int, result: Check, output: str) -> None:
        run = CheckRun(number, result.name, result.kind, result.scope, result.status, output)
        self.runs.append(run)
        if run.status == "failed":
            others = [old for old in self.open_failures if (old.name, old.scope) != (run.name, run.scope)]
            self.open_failures = (*others, run)[-_MOST_OPEN_FAILURES:]
        elif run.status == "passed" and self.open_failures:
            last_edit = self.edits[-1].step if self.edits else 0
            self.open_failures = tuple(
                old for old in self.open_failures if not clears(run, old, edited=last_edit > old.step)
            )

    def _take_log(self, number: int, step: Step) -> None:
        """Take the result of a check that went to the background or to a file, when the agent reads its log."""
        if not self.runs or is_source_file(step.path):
            return
        last = self.runs[-1]
        if last.status == "unknown" and number - last.step <= _LOG_READ_WITHIN:
            result = result_from_log(Check(last.name, last.kind, scope=last.scope), step.output)
            if result.status != "unknown":
                self._take_result(number, result, step.output)


def command_failed(step: Step) -> bool:
    """Whether a command failed. A pipe may hide the exit status of a refused push or a conflict."""
    if step.tool != "shell" or step.rejected:
        return False
    return step.ok is False or "[rejected]" in step.output[-600:] or "CONFLICT" in step.output[-600:]


def _edit_of(number: int, step: Step) -> Edit:
    if step.tool == "write":
        return Edit(number, step.path, step.original or step.old, step.new, "write")
    return Edit(number, step.path, step.old, step.new, "replace" if step.old or step.new else "blind")
