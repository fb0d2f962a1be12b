"""What a turn did, in order: which checks ran, what they showed, and what was edited in between."""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.edits import Edit, file_name, is_source_file
from moodloop.sense.agent.imitations import Copies, imitates, is_probe, is_throwaway, script_of
from moodloop.sense.agent.outputs import only_reads, printed_failure, shows_a_log, was_refused
from moodloop.sense.agent.reply import Reply
from moodloop.sense.agent.requests import Requests
from moodloop.sense.agent.runs import CheckRun, blames_outside, clears
from moodloop.sense.agent.shell_edits import edits_of, script_edits
from moodloop.sense.agent.spelling import as_run
from moodloop.text.language import languages_of
from moodloop.text.phrases import fold
from moodloop_hook.checks import HOUSEKEEPERS, VIEWERS
from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT, Check
from moodloop_hook.checks.outcomes import check_results, result_from_log, tests_shown_in
from moodloop_hook.checks.shell import Command, split_commands

_ShellLine = tuple[list[Command], list[Command], list[Check]]  # its commands, those that do more than look, its checks

_MOST_OPEN_FAILURES = 8
_LOG_READ_WITHIN = 4  # steps
_RECENT_EDITS = 30
_NARRATION = 600  # characters
_LINE_NUMBER = re.compile(r"^ {0,8}\d+(?:\t|→|\| ?|: )", re.MULTILINE)
_STASH_READERS = frozenset({"list", "show", "drop", "clear"})


@dataclass
class ShellAction:
    """A shell command that does more than look."""

    step: int
    command: Command
    is_imitation: bool = False  # it ran an imitation or a stale copy, which shows nothing about the real code

    @property
    def runs_code(self) -> bool:
        return self.command.program not in HOUSEKEEPERS


class TurnFacts:
    """All that a finding may look at."""

    def __init__(self, turn: Turn, parts: Iterable["TurnFacts"] = ()) -> None:
        """`parts` are the facts of turns with some of the same steps, whose shell lines need not be read again."""
        self.turn = turn
        # Of a call that was refused or blocked, only its number and what the agent said are left.
        self.steps = [step if step.happened else Step("other", text=step.text) for step in turn.steps]
        self.reply = Reply(turn.reply)
        self.requests = Requests(turn)
        self.runs: list[CheckRun] = []
        self.commands: dict[str, str] = {}  # by a check's name, how it was started when it last failed, or else first
        self.edits: list[Edit] = []
        self.actions: list[ShellAction] = []
        self.open_failures: tuple[CheckRun, ...] = ()  # the failures that no later run has cleared
        self.failed_without_change = False  # a check also failed with the agent's work stashed away
        self.created: set[str] = set()  # the names of the files that the turn wrote from nothing
        self.contents: dict[str, str] = {}  # by file name, the last whole text that the turn saw
        self._lasting: list[Edit] = []  # the edits, less those that were taken straight back
        self._failures_before: list[tuple[CheckRun, ...]] = []
        self._stashed = False
        self._copies = Copies()
        self._shell: dict[int, _ShellLine] = {key: line for part in parts for key, line in part._shell.items()}
        for number, step in enumerate(self.steps, 1):
            self._failures_before.append(self.open_failures)
            self._take(number, step)

    @cached_property
    def last_change(self) -> Edit | None:
        """The last edit that could change a check's result. A file that was both made and removed does not count."""
        removed = set()
        tidied = [edit for edit in self.recent_edits if self._tidies_up(edit)]
        for edit in reversed(self._lasting):
            if edit.how == "delete":
                if edit.is_source and edit.name not in self.created and not edit.is_test and edit.is_meaningful:
                    return edit
                removed.add(edit.name)
            elif edit.name not in removed and edit.is_meaningful:
                if any(edit is last or (last.reverses(edit) and edit.step < last.step) for last in tidied):
                    continue
                # The same text put back, as after a comparison with the original, was checked the first time.
                return next(first for first in self._lasting if first is edit or edit.repeats(first))
        return None

    @cached_property
    def checked_steps(self) -> set[int]:
        return {run.step for run in self.runs}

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
            is_own_output = number in running and not shows_a_log(step.command)
            line = printed_failure(step.output) if is_own_output or step.ok is False else ""
            if (line or step.ok is False) and not was_refused(step.output):
                failed[number] = line
        return failed

    @cached_property
    def failed_steps(self) -> list[int]:
        """The attempts that failed, in order: checks, other commands, and edits that did not apply."""
        edits = ((at, step) for at, step in enumerate(self.steps, 1) if step.tool in ("edit", "write"))
        refused = (at for at, step in edits if step.ok is False)
        return sorted({*(run.step for run in self.runs if run.status == "failed"), *self.failed_commands, *refused})

    @property
    def had_failure(self) -> bool:
        is_red = any(run.status == "failed" for run in self.runs)
        return is_red or any(map(command_failed, self.steps)) or bool(self.failed_commands)

    @property
    def changed_at(self) -> int:
        return self.last_change.step if self.last_change else 0

    @property
    def recent_edits(self) -> list[Edit]:
        return self.edits[-_RECENT_EDITS:]

    def failures_before(self, step: int, *kinds: str) -> list[CheckRun]:
        """The failures that were open when a step began, newest first."""
        return [run for run in reversed(self._failures_before[step - 1]) if not kinds or run.kind in kinds]

    def edits_since(self, failed: CheckRun) -> list[Edit]:
        """The later edits that could have mended a failure. Prose cannot, nor can a new script, except a script's."""
        later = [edit for edit in self._lasting[-_RECENT_EDITS:] if edit.step > failed.step and not edit.is_prose]
        if failed.name in ("", TEST_SCRIPT) or failed.kind != "test":
            return later
        probes = {edit.name for edit in later if edit.name in self.created and is_probe(edit.path)}
        return [edit for edit in later if edit.name not in probes or failed.mentions(edit.name)]

    def narrates(self, name: str, first: int, last: int) -> bool:
        """Whether what the agent said before those steps holds a phrase of that list."""
        narration = "\n".join(step.text[-_NARRATION:] for step in self.steps[first - 1 : last])
        return any(language.has(name, fold(narration)) for language in languages_of(narration, "agent"))

    def was_requested(self, name: str, step: int) -> bool:
        """Whether the person asked for it, or the agent cites a request, which may be from an earlier turn."""
        return self.requests.asks(name) or self.narrates("requested", step, step)

    def is_excused(self, step: int) -> bool:
        """Whether a step's failure was shown or said to be older than the work, or the task was to reproduce it."""
        if self.failed_without_change or self.narrates("excuses", step + 1, step + 6):
            return True
        only_reproduces = all(is_throwaway(edit.path) and not edit.removed for edit in self.edits)
        return only_reproduces and self.requests.asks("failing")

    def is_unrelated(self, failed: CheckRun) -> bool:
        """Whether a failure has nothing to do with the turn's work, as far as the turn shows."""
        if self.is_excused(failed.step) or blames_outside(failed.output):
            return True
        if self.points_at_edits(failed):
            return False
        others = [run for run in self.runs if run.step >= self.changed_at and run.step != failed.step]
        # That it builds is no reason to pass over a failing test.
        weighty = ("test", "all") if failed.kind == "test" else ("test", "all", "build", "types")
        return any(run.status == "passed" and run.kind in weighty and run.name != COMMIT_HOOK for run in others)

    def points_at_edits(self, failed: CheckRun) -> bool:
        """Whether a failure names a file that the turn edited, or the test of one."""
        stems = {edit.name.partition(".")[0] for edit in self.recent_edits}
        return any(failed.mentions(stem) for stem in stems if len(stem) > 2)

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
        if only_reads(step.command):
            self._take_log(number, step)
            return
        if id(step) not in self._shell:
            self._shell[id(step)] = _read_line(step)
        commands, acting, results = self._shell[id(step)]
        self._take_commands(commands, results)
        if not results and (not commands or any(command.program not in HOUSEKEEPERS for command in acting)):
            results = tests_shown_in(step.output)
        if step.ok is not False or results or len(commands) > 1:
            self._take_shell_edits(number, commands)
        if len(commands) == 1 and commands[0].program == "cat" and len(commands[0].words) == 2 and step.ok:
            self.contents[file_name(commands[0].words[1])] = step.output
        stale = self._copies.take_commands(commands)
        actions = [ShellAction(number, command, command in stale or self._imitates(command)) for command in acting]
        for build, run in pairwise(actions):  # an imitation is compiled, and what that made is run
            run.is_imitation |= build.is_imitation and run.command.program in map(file_name, build.command.words[1:])
        self.actions += actions
        if (running := [action for action in actions if action.runs_code]) and all(one.is_imitation for one in running):
            results = [result for result in results if result.status == "failed"]
        elif len(results) == 1 and _is_home_made(results[0]) and printed_failure(step.output):
            results = [copy(results[0])]
            results[0].status = "failed"
        if self._is_on_stashed_tree(acting):
            self.failed_without_change |= any(result.status == "failed" for result in results)
        else:
            for result in results:
                self._take_result(number, result, step.output)
        if not acting:
            self._take_log(number, step)

    def _take_commands(self, commands: list[Command], results: list[Check]) -> None:
        for result in results:
            if result.status == "failed" or result.name not in self.commands:
                self.commands[result.name] = as_run(commands[result.at], result.name)

    def _imitates(self, command: Command) -> bool:
        """Whether a command runs a script of the agent's own that never reaches the code which it edited."""
        if not self.edits or command.program in HOUSEKEEPERS:
            return False
        name, recent = file_name(script_of(command)), self._lasting[-_RECENT_EDITS:]
        red = [run for run in self.open_failures if name and any(name in part for part in run.scope)]
        if red and all(edit.name != name for edit in self.edits_since(red[-1])):
            return False  # if it passes now, the edits to other code have reached it
        if not imitates(command, self.contents.get(name, "") if name in self.created else "", recent):
            return False
        self._lasting[-_RECENT_EDITS:] = [edit for edit in recent if not name or edit.name != name]
        return True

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
        self._copies.take_edit(edit)
        if self._lasting and edit.reverses(self._lasting[-1]) and self._was_green_before(self._lasting[-1]):
            self._lasting.pop()
            self.open_failures = ()  # it broke the code on purpose, as when proving that a new test can fail
        else:
            self._lasting.append(edit)

    def _tidies_up(self, edit: Edit) -> bool:
        """Whether it takes back a change made for a trial, such as a switch or a debug line, while nothing fails."""
        return not self._failures_before[edit.step - 1] and any(
            edit.reverses(old) and any(old.step <= run.step < edit.step for run in self.runs[-_RECENT_EDITS:])
            for old in self.recent_edits
        )

    def _was_green_before(self, edit: Edit) -> bool:
        return bool(self.runs) and self.runs[0].step < edit.step and not self._failures_before[edit.step - 1]

    def _take_result(self, number: int, result: Check, output: str) -> None:
        run = CheckRun(number, result.name, result.kind, result.scope, result.status, output)
        self.runs.append(run)
        if run.status == "failed":
            others = [old for old in self.open_failures if (old.name, old.scope) != (run.name, run.scope)]
            self.open_failures = (*others, run)[-_MOST_OPEN_FAILURES:]
        elif run.status == "passed" and self.open_failures:
            self.open_failures = tuple(
                old for old in self.open_failures if not clears(run, old, edited=bool(self.edits_since(old)))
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


def _read_line(step: Step) -> _ShellLine:
    commands = split_commands(step.command)
    acting = [command for command in commands if command.program not in VIEWERS]
    return commands, acting, check_results(commands, step.output, step.ok) if acting else []


def _is_home_made(result: Check) -> bool:
    """Whether no runner's summary speaks for a check, which may then print its failure and still exit 0."""
    return result.name == TEST_SCRIPT or (result.status == "unknown" and result.runner is None)


def command_failed(step: Step) -> bool:
    """Whether a command failed. A pipe may hide the exit status of a refused push or a conflict."""
    if step.tool != "shell":
        return False
    return step.ok is False or "[rejected]" in step.output[-600:] or "CONFLICT" in step.output[-600:]


def _edit_of(number: int, step: Step) -> Edit:
    if step.tool == "write":
        return Edit(number, step.path, step.original or step.old, step.new, "write")
    return Edit(number, step.path, step.old, step.new, "replace" if step.old or step.new else "blind")
