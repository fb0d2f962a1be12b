"""The tries by hand that went wrong and were never put right: a script, the program itself, a request to it."""

import re

from moodloop.sense.agent.edits import file_name
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop.sense.agent.imitations import inline_code, is_throwaway, script_of
from moodloop.sense.agent.outputs import is_verdict
from moodloop.sense.agent.reply import WORKS
from moodloop.sense.agent.runs import CheckRun, blames_outside
from moodloop.sense.agent.verification import shows_nothing
from moodloop_hook.checks.identify import COMMIT_HOOK

SCRIPT = "script"  # the kind of such a run

_BAD_INPUT = re.compile(r"invalid|non-?exist|missing|bogus|malformed|not[-_]?exist|\bbad\b|wrong|broken|corrupt")
_TRYING = re.compile(r"run|start|runner|artisan|-m|-jar|curl|http|wget|up|build|validate|lint|check|test|plan|apply")
_MOST_TRIES = 12
_MESSAGE = 12  # characters, to know an error's message by


def failed_try(facts: TurnFacts) -> CheckRun | None:
    """The latest try that failed through the work's own fault, if nothing since has shown otherwise."""
    failed_before = {facts.steps[at - 1].command for at in facts.failed_commands if at < facts.changed_at}
    tries = [one for one in facts.actions if _is_a_try(facts, one, failed_before)][-_MOST_TRIES:]
    tests = (run.step for run in facts.runs if run.kind in ("test", "all") and run.name != COMMIT_HOOK)
    tested_at = max(tests, default=0)
    for action in reversed(tries):
        later = [one for one in tries if one.step > action.step]
        if action.step not in facts.failed_commands or any(_is_same_try(one, action) for one in later):
            continue
        if _is_the_works_fault(facts, action, tested_at, not later) and not _is_provoked(facts, action, tries):
            return CheckRun(action.step, "", SCRIPT, (), "failed", facts.steps[action.step - 1].output)
    return None


def _is_a_try(facts: TurnFacts, action: ShellAction, failed_before: set[str]) -> bool:
    """Whether it runs the project or a script, or is any command that had failed before the last edit."""
    command, words = action.command, action.command.words
    if not action.runs_code or not words or "pip" in words[:4]:
        return False
    if shows_nothing(facts, action):
        return is_verdict(facts.failed_commands.get(action.step, ""))  # only its passing shows nothing
    if words[0].startswith(("./", "bin/", "target/", "build/")) or any(map(_TRYING.fullmatch, words[:3])):
        return True
    is_retried = action.step > facts.changed_at and facts.steps[action.step - 1].command in failed_before
    return is_retried or bool(script_of(command) or inline_code(command))


def _is_same_try(one: ShellAction, other: ShellAction) -> bool:
    """Whether it is the same program again, or both are the agent's own scripts, of which one may correct the other."""
    commands = (one.command, other.command)
    if all(inline_code(command) or is_throwaway(script_of(command)) for command in commands):
        return True
    return len({file_name(script_of(command)) or command.program for command in commands}) == 1


def _is_the_works_fault(facts: TurnFacts, action: ShellAction, tested_at: int, is_last: bool) -> bool:
    """Whether the script judged the work, or it crashed in an edited file, or it was the last word on the edits."""
    line, output = facts.failed_commands[action.step], facts.steps[action.step - 1].output[-2000:]
    edits = [edit for edit in facts.recent_edits if edit.step <= action.step and edit.is_meaningful]
    is_last = is_last and tested_at < action.step
    if (action.step < facts.changed_at and not is_last) or facts.is_excused(action.step):
        return False
    if is_verdict(line):
        # With nothing edited, a bare cross may be what a diagnosis was asked to find.
        return bool(edits) or any(word in line.lower() for word in ("fail", "error", "issue"))
    is_all_it_has = bool(edits) and is_last and tested_at < edits[-1].step
    if blames_outside(output):
        return is_all_it_has and WORKS in facts.reply.claims  # it may be done, but was not seen to work
    return is_all_it_has or any(edit.name and edit.name in output and not is_throwaway(edit.path) for edit in edits)


def _is_provoked(facts: TurnFacts, action: ShellAction, tries: list[ShellAction]) -> bool:
    """Whether bad input was tried on purpose: it says so, the turn wrote that message, or other input went well."""
    arguments = "" if inline_code(action.command) else " ".join(action.command.words[1:12]).lower()
    if _BAD_INPUT.search(arguments) or facts.narrates("described", action.step, action.step):
        return True
    line = facts.failed_commands[action.step]
    if is_verdict(line):
        return False
    message = line.partition(": ")[2][:_MESSAGE]
    if len(message) == _MESSAGE and any(message in one.new for one in facts.recent_edits if not is_throwaway(one.path)):
        return True
    went_well = (one for one in tries if one.step >= facts.changed_at and one.step not in facts.failed_commands)
    return any(_is_same_try(one, action) and one.command.words != action.command.words for one in went_well)
