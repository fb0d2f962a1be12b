"""The verdicts that were last worked out, for as long as nothing has changed. Quick to import, for `rules`."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.store.catalogue_files import catalogue_digest
from moodloop.store.config import Config
from moodloop.store.files import modified
from moodloop.store.index import CURSORS
from moodloop.store.records import signal_id
from moodloop.store.rules import Rule, Rules, load_rules
from moodloop.store.signals import Store
from moodloop.store.summaries import code_digest
from moodloop.store.unscored import Unscored

_NOTE = ("verdicts", "latest")


def verdict_inputs(store: Store, config: Config, rules: Rules) -> str:
    """A digest of all that a verdict depends on. A transcript's cursor says whether its turns have been counted."""
    home = store.home
    files = (modified(path) for path in (home.events, home.root / "projects.jsonl", Unscored(home).path))
    texts = (f"{rule.path} {rule.scope} {rule.meta.retired} {rule.text}" for rule in (*rules.active, *rules.retired))
    numbers = store.count_events("delivery"), store.notes_digest(CURSORS), code_digest(), *files
    return signal_id(store.revision(), catalogue_digest(home), config.model_dump_json(), str(numbers), *texts)


def stored_verdicts(store: Store, config: Config, rules: Sequence[Rule]) -> dict[str, RuleVerdict] | None:
    """These rules' verdicts by their ids, if all are stored and still hold."""
    noted_for, packed = store.note(*_NOTE, tuple[str, bytes]) or ("", b"")
    if noted_for != verdict_inputs(store, config, load_rules(store.home, store.projects)):
        return None
    stored = msgspec.msgpack.decode(packed, type=dict[str, RuleVerdict])
    return {rule.id: stored[rule.id] for rule in rules} if all(rule.id in stored for rule in rules) else None


def store_verdicts(store: Store, inputs: str, verdicts: dict[str, RuleVerdict]) -> None:
    with suppress(sqlite3.OperationalError):  # in a full or read-only folder, they are worked out each time
        store.set_note(*_NOTE, (inputs, msgspec.msgpack.encode(verdicts)))  # JSON has no infinity, and an interval may


def drop_verdicts(store: Store) -> None:
    store.drop_note(*_NOTE)
