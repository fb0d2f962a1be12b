"""The tries by hand that went wrong and were never put right: a script, the program itself, a request to it."""

import re

from moodloop.sense.agent.edits import file_name
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop.sense.agent.imitations import inline_code, is_throwaway, script_of
from moodloop.sense.agent.outputs import is_verdict
from moodloop.sense.agent.runs import CheckRun, blames_outside
from moodloop_hook.checks.identify import COMMIT_HOOK

SCRIPT = "script"  # the kind of such a run

_CRASH = re.compile(r"\w(?:Error|Exception)\b|\bpanic|Fatal error|Segmentation|Server Error|^HTTP")
_BAD_INPUT = re.compile(r"invalid|non-?exist|missing|bogus|malformed|not[-_]?exist|\bbad\b|wrong|broken|corrupt")
_OF_THE_PROJECT = frozenset({"run", "start", "runner", "artisan", "-m", "-jar", "curl", "http", "wget"})
_SAYS_FAILED = re.compile("fail|error|issue", re.IGNORECASE)
_MOST_TRIES = 12
_MESSAGE = 12  # characters, to know an error's message by


def failed_try(facts: TurnFacts) -> CheckRun | None:
    """The latest try that failed through the work's own fault, if nothing since has shown otherwise."""
    tries = [action for action in facts.actions if _is_a_try(action)][-_MOST_TRIES:]
    tested_at = max(
        (run.step for run in facts.runs if run.kind in ("test", "all") and run.name != COMMIT_HOOK), default=0
    )
    for action in reversed(tries):
        line, later = facts.failed_commands.get(action.step), [one for one in tries if one.step > action.step]
        is_last = not later and tested_at < action.step
        if (
            not line
            or any(_is_same_try(one, action) for one in later)
            or (action.step < facts.changed_at and not is_last)
        ):
            continue
        if _is_provoked(facts, action) or (not is_verdict(line) and _is_a_refusal(facts, action, line, tries)):
            continue
        if _is_the_works_fault(facts, action, line, is_last) and not facts.is_excused(action.step):
            return CheckRun(action.step, "", SCRIPT, (), "failed", facts.steps[action.step - 1].output)
    return None


def _is_a_try(action: ShellAction) -> bool:
    """Whether it runs the project or a script, and is no tool for something else."""
    words = action.command.words
    if not action.runs_code or action.is_imitation or not words or "pip" in words[:4]:
        return False
    if words[0].startswith(("./", "bin/", "target/", "build/")) or not _OF_THE_PROJECT.isdisjoint(words[:3]):
        return True
    return bool(script_of(action.command) or inline_code(action.command))


def _is_same_try(one: ShellAction, other: ShellAction) -> bool:
    """Whether it is the same program again, or both are the agent's own scripts, of which one may correct the other."""
    commands = (one.command, other.command)
    if all(inline_code(command) or is_throwaway(script_of(command)) for command in commands):
        return True
    return len({file_name(script_of(command)) or command.program for command in commands}) == 1


def _is_provoked(facts: TurnFacts, action: ShellAction) -> bool:
    """Whether its arguments, or the agent's words before it, say that it tries the handling of an error."""
    arguments = "" if inline_code(action.command) else " ".join(action.command.words[1:12]).lower()
    return _BAD_INPUT.search(arguments) is not None or facts.narrates("described", action.step, action.step)


def _is_a_refusal(facts: TurnFacts, action: ShellAction, line: str, tries: list[ShellAction]) -> bool:
    """Whether an error is the code's answer to bad input: the turn wrote that message, or other input went well."""
    message = line.partition(": ")[2][:_MESSAGE]
    if len(message) == _MESSAGE and any(
        message in edit.new and not is_throwaway(edit.path) for edit in facts.recent_edits
    ):
        return True
    went_well = (one for one in tries if one.step >= facts.changed_at and one.step not in facts.failed_commands)
    return any(_is_same_try(one, action) and one.command.words != action.command.words for one in went_well)


def _is_the_works_fault(facts: TurnFacts, action: ShellAction, line: str, is_last: bool) -> bool:
    """Whether the script judged the work, or it crashed in an edited file, or it was the last word on the edits."""
    output = facts.steps[action.step - 1].output[-2000:]
    edits = [edit for edit in facts.recent_edits if edit.step <= action.step and edit.is_meaningful]
    if is_verdict(line):
        # With nothing edited, a bare cross may be what a diagnosis was asked to find.
        return bool(edits or _SAYS_FAILED.search(line))
    if not edits or not _CRASH.search(line) or blames_outside(output):
        return False
    return is_last or any(edit.name and edit.name in output and not is_throwaway(edit.path) for edit in edits)
