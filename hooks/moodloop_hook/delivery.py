"""Works out what the model has not yet been told, and records what it is told."""

import os
import time

from moodloop_hook import paths, tag
from moodloop_hook.events import Event
from moodloop_hook.project import USER_SCOPE, projects_of
from moodloop_hook.quick_json import Object, dumps
from moodloop_hook.trace import note_error

# Claude Code and Codex cut context at about 10,000 characters. What does not fit goes with the next prompt.
LIMIT_BYTES = 9000

_ALL = "The user has approved these rules for your work here. They replace any earlier list from moodloop:"
_MORE = "The user has approved further rules for your work here:"
_WITHDRAWN = "The user has withdrawn these rules, so they no longer apply:"


def would_be_cut(rule: str) -> bool:
    """Such a rule is held back, since half of one can mislead."""
    return len(rule.encode(errors="replace")) > LIMIT_BYTES


def rules_in_scope(rules: list[Object], cwd: str) -> list[Object]:
    scopes = [USER_SCOPE]
    if table := {key: project for rule in rules for key, project in rule["projects"].items()}:
        from moodloop_hook.identity import scopes_at

        scopes += scopes_at(cwd, table, paths.home())
    return [rule for rule in rules if rule["scope"] in scopes]


def standing_rules(rules: list[Object], event: Event) -> list[Object]:
    """Those to say at the start."""
    return [rule for rule in rules_in_scope(rules, event.cwd) if not rule["reminder_only"]]


def already_loaded(rules: list[Object], event: Event) -> dict[str, str]:
    """Those that a host which starts now reads for itself, as id -> text."""
    standing = standing_rules(rules, event) if any(rule["scope"] != USER_SCOPE for rule in rules) else []
    if all(rule["scope"] == USER_SCOPE for rule in standing):  # which are never exported
        return {}
    from moodloop_hook.exported import loaded_rules

    return loaded_rules(standing, event)


def confirm_loaded(event: Event, memory: Object) -> None:
    """Before a prompt: a rule that was left to the host, and that the host turns out not to have read, is due."""
    if memory.get("loaded") and not memory.get("confirmed"):
        from moodloop_hook.exported import confirm

        confirm(event, memory)


def rule_news(rules: list[Object], event: Event, told: dict[str, str]) -> tuple[str, list[str]]:
    """The text that brings the model up to date, and the ids of the rules in it. Updates `told`, id -> text."""
    heading = _MORE if told else _ALL
    in_force = {rule["id"]: rule["text"] for rule in rules}
    withdrawn = [told.pop(id_) for id_, text in list(told.items()) if in_force.get(id_) != text]
    room = LIMIT_BYTES - len(bullets(_WITHDRAWN, withdrawn).encode())
    fresh: list[str] = []
    for rule in standing_rules(rules, event):
        size = len(bullets("", [rule["text"]]).encode())
        if rule["id"] not in told and (size <= room or not (fresh or withdrawn)):
            room -= size
            told[rule["id"]] = rule["text"]
            fresh.append(rule["id"])
    withdrawn = [text for text in withdrawn if text not in told.values()]  # one that was only given a trigger
    return paragraphs(bullets(_WITHDRAWN, withdrawn), bullets(heading, [told[id_] for id_ in fresh])), fresh


def all_rules(rules: list[Object], event: Event, loaded: dict[str, str]) -> tuple[str, list[str]]:
    """The whole list, for a system prompt, which has no limit and no past."""
    standing = [rule for rule in standing_rules(rules, event) if loaded.get(rule["id"]) != rule["text"]]
    return bullets(_ALL, [rule["text"] for rule in standing]), [rule["id"] for rule in standing]


def tag_news(spelling: str, *, wanted: bool, asked: bool) -> str:
    if wanted == asked:
        return ""
    return tag.request(spelling) if wanted else tag.CANCELLATION


def bullets(heading: str, texts: list[str]) -> str:
    return "\n- ".join([heading, *dict.fromkeys(texts)]) if texts else ""


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def record_delivery(home: str, event: Event, rule_ids: list[str], via: str) -> None:
    from moodloop_hook.append import append_lines

    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    record = {
        "v": 1,
        "type": "delivery",
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{nanoseconds // 1000:06}Z",
        "host": event.host,
        "session_id": event.session_id,
        "project": os.fsencode(projects_of(event.cwd)[0]).decode(errors="replace"),
        "rules": rule_ids,
        "via": via,
    }
    try:
        append_lines(os.path.join(home, paths.EVENTS), dumps(record).encode() + b"\n")
    except OSError as error:  # the model gets the rule all the same
        note_error(event.host, error)
