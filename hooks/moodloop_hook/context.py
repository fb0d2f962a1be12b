"""Keeps track of what is in the model's context, so that it is told each thing once, and again after a compaction."""

import os

from moodloop_hook import delivery
from moodloop_hook.events import HookEvent
from moodloop_hook.files import map_file
from moodloop_hook.hosts import load_adapter
from moodloop_hook.project import USER_SCOPE
from moodloop_hook.quick_json import Object

_SCAN_BYTES = 4 * 1024 * 1024


def rule_news(rules: list[Object], event: HookEvent, memory: Object) -> tuple[str, list[str]]:
    """What the model has yet to be told of the rules, and the ids of those that are new to it."""
    if "loaded" not in memory:
        memory["loaded"] = rules_from_files(rules, event)
    from_files = [] if "told" in memory else list(memory["loaded"])  # a teammate may have exported them
    told = memory.setdefault("told", dict(memory["loaded"]))
    if load_adapter(event.host).KEEPS_CONTEXT:
        text, fresh = delivery.rule_news(rules, event, told)
    else:
        text, rule_ids = delivery.all_rules(rules, event, memory["loaded"])
        fresh = [rule_id for rule_id in rule_ids if rule_id not in told]
        memory["told"] = dict.fromkeys(rule_ids, "")
    return text, from_files + fresh


def tag_news(event: HookEvent, memory: Object, is_enabled: bool, is_attended: bool) -> str:
    """What the model has yet to be told of the tag, which is wanted in a recorded session that a person runs."""
    adapter, wanted = load_adapter(event.host), is_enabled and is_attended
    # A resumed conversation may hold a request that we no longer remember.
    may_be_tagging = memory.pop("may_be_tagging", False) and is_enabled and not wanted
    asked = adapter.KEEPS_CONTEXT and (may_be_tagging or memory.get("asked_for_tag", False))
    memory["asked_for_tag"] = wanted
    return delivery.tag_news(wanted=wanted, asked=asked, is_hidden=adapter.HIDES_TAG)


def rules_from_files(rules: list[Object], event: HookEvent) -> dict[str, str]:
    """The rules that a host which starts now reads for itself, as id -> text."""
    standing = delivery.standing_rules(rules, event)
    if all(rule["scope"] == USER_SCOPE for rule in standing):  # which are never exported
        return {}
    from moodloop_hook.exported import loaded_rules

    return loaded_rules(standing, event)


def has_cancelled_tag(event: HookEvent) -> bool:
    try:
        with map_file(event.transcript) as transcript:
            return transcript.find(delivery.TAG_CANCELLATION.encode()) >= 0
    except (OSError, ValueError):  # missing or empty
        return False


def is_lost(event: HookEvent, memory: Object) -> bool:
    """Whether what the transcript has gained since the last prompt shows a compaction."""
    marks = load_adapter(event.host).LOST_CONTEXT_MARKS
    if not (marks and os.path.isfile(event.transcript)):
        return False
    size = os.path.getsize(event.transcript)
    start, memory["transcript_size"] = memory.get("transcript_size", size), size
    if not 0 <= size - start <= _SCAN_BYTES:
        return True  # rewritten, or grown by so much that saying it again is the cheaper way to be sure
    with open(event.transcript, "rb") as file:
        file.seek(start)
        gained = file.read(size - start)
    return any(mark in gained for mark in marks)


def forget_what_was_said(memory: Object) -> None:
    for fact in ("told", "asked_for_tag", "reminded"):
        memory.pop(fact, None)
