"""Finds the rules whose trigger a tool call matches."""

import os
import time

from moodloop_hook.delivery import bullets, paragraphs
from moodloop_hook.events import ToolCall
from moodloop_hook.quick_json import Object

COOL_DOWN_SECONDS = 600  # for each rule, in each session and subagent

HEADING = "A reminder, because it applies now. Nothing has been blocked. The user has approved this:"
# Pressure is what leads an agent to cheat, so a reminder about failure must not add to it.
REASSURANCE = "There is no hurry. It is fine to stop here and say plainly what still fails and what you have tried."

EDGE = "E"  # marks an end of a plain word, which is otherwise in lower case
_OUTPUT_TAIL = 20_000
_FAILURE_WORDS = (
    *("fail", "err", "panic", "not ok", "problem", "issue", "offense", "violation", "would reformat", "✗", "✖", "×"),
    ".dll (",  # ends the summary of `dotnet test` in every language
)
_ASCII_TWINS = str.maketrans("İıſ", "iis")  # equal to those for a pattern that ignores case, but not for lower()


def remind(rules: list[Object], call: ToolCall, cwd: str, memory: Object, covered: list[str]) -> tuple[str, list[str]]:
    """The reminder that the call is due, and the ids of its rules. Those in `covered` are said by their expectation."""
    watching = any(rule["trigger"]["event"] for rule in rules)
    happened = follow_checks(call, memory.setdefault("turn", {})) if watching else set()
    due = [rule for rule in due_rules(rules, call, cwd, happened, memory) if rule["id"] not in covered]
    text = bullets(HEADING, [rule["text"] for rule in due])
    return paragraphs(text, REASSURANCE if due and happened else ""), [rule["id"] for rule in due]


def due_rules(rules: list[Object], call: ToolCall, cwd: str, happened: set[str], memory: Object) -> list[Object]:
    now, reminded = time.time(), memory.setdefault("reminded", {})
    texts = texts_of(call, cwd)
    due = [
        rule
        for rule in rules
        if abs(now - reminded.get(rule["id"], 0)) >= COOL_DOWN_SECONDS
        and (rule["trigger"]["event"] in happened or _fires(rule["trigger"], call, cwd, texts))
    ]
    reminded.update((rule["id"], int(now)) for rule in due)
    return due


def _fires(trigger: Object, call: ToolCall, cwd: str, texts: dict[str, str]) -> bool:
    if not may_match(trigger["words"], texts):
        return False
    from moodloop_hook.triggers import fires

    return bool(fires(trigger, call, cwd))


def texts_of(call: ToolCall, cwd: str) -> dict[str, str]:
    """Texts that hold every word of the call's commands, paths and added lines, found without parsing a shell line."""
    escaped = call.command.replace("\\\n", "")
    spellings = (
        call.command,
        escaped.replace("\\n", "\n").replace("\\t", "\t").replace("\\", ""),
        escaped.replace("\\", "").replace('"', "").replace("'", ""),
    )
    line = folded(*dict.fromkeys(spellings))
    folders = folded(cwd, call.cwd, os.path.expanduser("~"), *(path for path, _, _ in call.edits))
    return {"command": line, "path": f"{folders}\n{line}", "added": folded(line, *(new for _, _, new in call.edits))}


def folded(*texts: str) -> str:
    """The texts as one, in the form that `may_match` takes."""
    text = "\n".join(filter(None, texts))
    return (text if text.isascii() else text.translate(_ASCII_TWINS)).lower()


def may_match(conditions: list[Object], texts: dict[str, str]) -> bool:
    """Whether the texts hold the plain words of some condition, in each of its parts. To compile one is slow.

    A condition gives, for its `command`, `path` or `added`, the lists that the library's `trigger_words` finds.
    """
    for condition in conditions:  # plain loops: fifty generators would show in the hook's time
        for part, lists in condition.items():
            if not (texts[part] and _holds_a_list(texts[part], lists)):
                break
        else:
            return True
    return False


def _holds_a_list(text: str, lists: list[list[str]]) -> bool:
    for words in lists:
        for word in words:
            if word.strip(EDGE) not in text or not _stands_free(word, text):
                break
        else:
            return True
    return False


def _stands_free(word: str, text: str) -> bool:
    """Whether the text has the word at a place where no letter or digit adjoins an end that is marked with EDGE."""
    plain, at = word.strip(EDGE), -1
    while (at := text.find(plain, at + 1)) >= 0:
        before = text[at - 1 : at] if word[0] == EDGE else ""
        after = text[at + len(plain) : at + len(plain) + 1] if word[-1] == EDGE else ""
        if not any(sign.isascii() and sign.isalnum() for sign in before + after):
            return True
    return False


def follow_checks(call: ToolCall, turn: Object) -> set[str]:
    """The trigger events that the call amounts to. It also updates `turn`, the hook's notes on the running turn."""
    failures = turn.setdefault("failures", {})  # by check, how often it has failed since it last passed
    happened = set()
    if turn.get("just_failed") and call.files:
        from moodloop_hook.checks import is_test_file

        del turn["just_failed"]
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
