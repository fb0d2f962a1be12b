"""Prepares the rules, settings and pauses for the hook, as one small JSON file.

When the hook finds it missing or out of date, it runs `python -m moodloop.deliver.prepared` and reads its output.
"""

import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from moodloop.deliver.refresh import describe_inputs
from moodloop.errors import MoodloopError
from moodloop.sense.trigger_words import trigger_words, words_of
from moodloop.store.config import Config, load_config
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.jsonl import all_lines
from moodloop.store.records import Event
from moodloop.text.formatting import count, one_line
from moodloop_hook.delivery import would_be_cut
from moodloop_hook.prepared import FORMAT, PREPARED, read_prepared
from moodloop_hook.project import USER_SCOPE
from moodloop_hook.quick_json import Object

if TYPE_CHECKING:
    from moodloop.store.expectations import Expectation
    from moodloop.store.rules import Rule, Trigger

_SHORT_RULE = 60  # characters, in the line that tells the person of a breach


def prepare(home: Home) -> None:
    write_atomically(home.root / PREPARED, _prepared_json(home))


def paused_sessions(home: Home) -> list[str]:
    """The ids of the paused sessions, from the events file itself: the index may be gone, and is slow to rebuild."""
    paused = {}
    for line in all_lines(home.events) if home.events.is_file() else ():
        if b'"off"' in line or b'"on"' in line:
            with suppress(ValueError):
                event = msgspec.json.decode(line, type=Event)
                if event.session_id and event.type in ("off", "on"):
                    paused[event.session_id] = event.type == "off"
    return [session_id for session_id, is_paused in paused.items() if is_paused]


def _prepared_json(home: Home) -> bytes:
    earlier = read_prepared(str(home.root))
    # The inputs are described before they are read, so that an edit in between leaves the result stale, not wrong.
    for _ in range(2):  # reading the rules may itself add to what is known of their projects
        inputs = describe_inputs(home)
        prepared = earlier = _prepared_rules(home, earlier.get("usable", {}))
        if inputs == describe_inputs(home):
            break
    try:
        config = load_config(home)
    except MoodloopError:  # the person may have opted out in it
        config = Config(analytics=False, mood_tag=False)
        prepared["problem"] = "config.toml has an error, so nothing is recorded."
    settings = {"record": config.analytics is not False, "tag": config.mood_tag, "paused": paused_sessions(home)}
    settings["warnings_only"] = config.footer == "warnings"
    if any(prepared["usable"].values()):
        from moodloop.text.asking import waiver_wording

        # As one string, which costs a tool call next to nothing to read past.
        prepared["waiver_wording"] = msgspec.json.encode(waiver_wording()).decode()
    return msgspec.json.encode({"v": FORMAT, **inputs, **settings, **prepared})


def _prepared_rules(home: Home, checked: dict[str, bool]) -> Object:
    """The rules in force as the hook reads them, a notice if any has an error, and which expectations are usable.

    `checked` is the last of these from the time before, since the check is too slow to repeat after every turn.
    """
    # Imported here because it brings YAML, and the worker that publishes a footer is in a hurry.
    from moodloop.store.projects import Projects
    from moodloop.store.rules import load_rules

    projects = Projects(home)
    rules = load_rules(home, projects)
    prepared, usable, faulty = [], {}, len(rules.broken) + sum(bool(rule.unfit) for rule in rules.active)
    for rule in rules.active:
        if would_be_cut(rule.rule):
            faulty += 1
            continue
        try:
            trigger = rule.meta.trigger and _prepared_trigger(rule.meta.trigger)
        except (re.error, OverflowError, RecursionError):
            trigger, faulty = None, faulty + 1
        entry: Object = {
            "id": rule.id,
            "text": rule.rule,
            "scope": rule.scope,
            "projects": {} if rule.scope == USER_SCOPE else projects.table_for(rule.id, rule.meta.scope),
            "trigger": trigger,
            "reminder_only": rule.meta.reminder_only,
        }
        if rule.hosts:
            entry["hosts"] = rule.hosts
        if (expectation := rule.meta.expect) and rule.meta.on_breach != "count":
            key = expectation.key
            usable[key] = checked[key] if key in checked else _is_usable(expectation)
            if usable[key]:
                entry |= _prepared_expectation(rule, expectation)
            else:
                faulty += 1
        prepared.append(entry)
    problem = f"{count(faulty, 'rule file has', 'rule files have')} an error." if faulty else ""
    return {"rules": prepared, "problem": problem, "usable": usable}


def _prepared_trigger(trigger: "Trigger") -> dict[str, object]:
    re.compile(trigger.command or "")  # some mistakes pass the parser
    parts = trigger.model_dump()
    return parts | {"words": trigger_words(parts)}


def _is_usable(expectation: "Expectation") -> bool:
    """Whether approval would take it. One that was edited by hand to match everything would block everything."""
    from moodloop.sense.pattern_checks import why_unusable

    return not why_unusable(expectation)


def _prepared_expectation(rule: "Rule", expectation: "Expectation") -> dict[str, object]:
    return {
        "expect": expectation.plain,
        "key": f"{rule.id}:{expectation.key}",
        "words": [words_of(condition) for condition in expectation.plain.values()],
        "blocks": rule.blocks,
        "short": one_line(rule.rule, _SHORT_RULE),
        "step": expectation.sentence() if expectation.then else "",
    }


def main() -> None:
    home = Home.from_environment()
    prepared = _prepared_json(home)
    with suppress(OSError):  # a state folder that is full or read-only still has rules to deliver
        write_atomically(home.root / PREPARED, prepared)
    sys.stdout.buffer.write(prepared)


if __name__ == "__main__":
    main()
