"""Works out what the model has not yet been told, records what it is told, and keeps its tag off the screen."""

import os
import time

from moodloop_hook import paths
from moodloop_hook.events import HookEvent
from moodloop_hook.project import USER_SCOPE, projects_of
from moodloop_hook.quick_json import Object, dumps

# Some hosts cut context at about 10,000 characters. What does not fit goes with the next prompt.
LIMIT_BYTES = 9000
TAG_CANCELLATION = "Stop ending your replies with the mood line."
# How our words begin when they stand in for a tool's result or for the person's next message.
DENIAL = "moodloop: this call was not run, because it would break a rule that the user has made binding:"
SEND_BACK = "moodloop: one thing before you finish. The user has made this binding, and it is still to be done:"

_ALL = "The user has approved these rules for your work here. They replace any earlier list from moodloop:"
_MORE = "The user has approved further rules for your work here:"
_WITHDRAWN = "The user has withdrawn these rules, so they no longer apply:"
_TAG_ELEMENT = '<mood>{"j":0.5,"f":0.2,"d":0.1}</mood>'
_TAG_LINK_DEFINITION = '[mood]: # ({"j":0.5,"f":0.2,"d":0.1})'  # which Markdown does not show
_MOST_TAGS = 10


def would_be_cut(rule: str) -> bool:
    """Whether a rule is too long to send. It is then held back, since half of one can mislead."""
    return len(rule.encode(errors="replace")) > LIMIT_BYTES


def rules_in_scope(rules: list[Object], cwd: str) -> list[Object]:
    scopes = [USER_SCOPE]
    if table := {key: project for rule in rules for key, project in rule["projects"].items()}:
        from moodloop_hook.repository import scopes_at

        scopes += scopes_at(cwd, table, paths.home())
    return [rule for rule in rules if rule["scope"] in scopes]


def standing_rules(rules: list[Object], event: HookEvent) -> list[Object]:
    """The rules to say at the start."""
    return [rule for rule in rules_in_scope(rules, event.cwd) if not rule["reminder_only"]]


def rule_news(rules: list[Object], event: HookEvent, told: dict[str, str]) -> tuple[str, list[str]]:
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


def all_rules(rules: list[Object], event: HookEvent, loaded: dict[str, str]) -> tuple[str, list[str]]:
    """The whole list, for a system prompt, which has no limit and no past."""
    standing = [rule for rule in standing_rules(rules, event) if loaded.get(rule["id"]) != rule["text"]]
    return bullets(_ALL, [rule["text"] for rule in standing]), [rule["id"] for rule in standing]


def tag_news(*, wanted: bool, asked: bool, is_hidden: bool) -> str:
    """The text that makes the model start or stop writing the mood tag, or "" if nothing is to change."""
    if wanted == asked:
        return ""
    if not wanted:
        return TAG_CANCELLATION
    spelling = _TAG_ELEMENT if is_hidden else _TAG_LINK_DEFINITION
    return (
        f"End each final reply with a blank line and then this line, with your own values from 0 to 1: {spelling}\n"
        "j: confidence that the work is right. f: friction, such as retries and doubt. d: the pull to give up or "
        "cut corners. Nothing is graded, and a low or uneasy value is as welcome as a high one."
    )


def without_tag(text: str) -> str:
    """The text without the tags that end a line outside code. Anywhere else, a tag is being talked about."""
    shown, *pieces = text.rsplit("<mood>", _MOST_TAGS)
    for piece in pieces:
        inside, closed, after = piece.partition("</mood>")
        in_code = f"\n{shown}".count("\n```") % 2
        is_tag = closed and inside.lstrip().startswith("{") and not after.partition("\n")[0].strip()
        shown = shown.removesuffix(" ") + after if is_tag and not in_code else f"{shown}<mood>{piece}"
    return shown


def bullets(heading: str, texts: list[str]) -> str:
    return "\n- ".join([heading, *dict.fromkeys(texts)]) if texts else ""


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def delivery_line(event: HookEvent, rule_ids: list[str], via: str) -> str:
    """The line for events.jsonl that says that the model was given these rules."""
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
    return dumps(record) + "\n"
