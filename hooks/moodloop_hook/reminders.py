"""Finds the rules whose trigger a tool call matches."""

import os
import time

from moodloop_hook.events import ToolCall
from moodloop_hook.quick_json import Object

COOL_DOWN_SECONDS = 600  # for each rule, in each session and subagent

HEADING = "A reminder, because it applies now. Nothing has been blocked. The user has approved this:"
# Pressure is what leads an agent to cheat, so a reminder about failure must not add to it.
REASSURANCE = "There is no hurry. It is fine to stop here and say plainly what still fails and what you have tried."

PATTERN_SECONDS = 0.1
_OUTPUT_TAIL = 20_000
_FAILURE_WORDS = (
    *("fail", "err", "panic", "not ok", "problem", "issue", "offense", "violation", "would reformat", "✗", "✖", "×"),
    ".dll (",  # ends the summary of `dotnet test` in every language
)
_ASCII_TWINS = str.maketrans("İıſ", "iis")  # equal to those for a pattern that ignores case, but not for lower()


def due_rules(rules: list[Object], call: ToolCall, cwd: str, happened: set[str], memory: Object) -> list[Object]:
    now, reminded = time.time(), memory.setdefault("reminded", {})
    files = [os.path.normpath(os.path.join(cwd, file)) for file in call.files]
    due = [
        rule
        for rule in rules
        if abs(now - reminded.get(rule["id"], 0)) >= COOL_DOWN_SECONDS
        and (rule["trigger"]["event"] in happened or _matches(rule["trigger"], call.command, files))
    ]
    reminded.update((rule["id"], int(now)) for rule in due)
    return due


def _matches(trigger: Object, command: str, files: list[str]) -> bool:
    """Whether the command or a file matches. Compiling is slow, so the words that a match needs are sought first."""
    if command and trigger["command"] and holds_words(command, trigger["command_words"]):
        from moodloop_hook.triggers import matches_in_time

        # Approval refuses slow patterns, but a rule's file can be edited afterwards.
        if matches_in_time(trigger["command"], command, PATTERN_SECONDS):
            return True
    if trigger["path"] and (candidates := [file for file in files if holds_words(file, trigger["path_words"])]):
        from moodloop_hook.triggers import matches_path

        return any(matches_path(trigger["path"], file) for file in candidates)
    return False


def holds_words(text: str, needed: list[list[str]]) -> bool:
    """Whether the text holds one word from each list. The words are lower-case ASCII."""
    lowered = (text if text.isascii() else text.translate(_ASCII_TWINS)).lower()
    return all(any(word in lowered for word in choice) for choice in needed)


def follow_checks(call: ToolCall, turn: Object) -> set[str]:
    """The trigger events that the call amounts to. It also updates `turn`, the hook's notes on the running turn."""
    failures = turn.setdefault("failures", {})  # by check, how often it has failed since it last passed
    happened = set()
    if call.files and turn.pop("just_failed", False):
        from moodloop_hook.checks import is_test_file

        if any(map(is_test_file, call.files)):
            happened.add("test_edit_after_failure")
    if call.output is not None and (failures or _may_have_failed(call.command, call.output, call.ok)):
        from moodloop_hook.checks import results

        for result in results(call.command, call.output, call.ok):
            if result.status == "failed":
                failures[result.name] = failures.get(result.name, 0) + 1
                turn["just_failed"] = True
                if failures[result.name] >= 2:
                    happened.add("repeated_failure")
            elif result.status == "passed":
                failures.pop(result.name, None)
                turn["just_failed"] = turn.get("just_failed", False) and bool(failures)
    return happened


def _may_have_failed(command: str, output: str, ok: bool | None) -> bool:
    """Whether the output is worth reading for a failed check. A pipe or a later command can hide one from the host."""
    if ok is False or (ok and not any(joiner in command for joiner in "|;\n")):
        return not ok
    ending = output[-_OUTPUT_TAIL:].lower()
    return any(word in ending for word in _FAILURE_WORDS)
