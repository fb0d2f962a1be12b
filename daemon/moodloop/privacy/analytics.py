"""The switch between keeping a history and showing the footer alone."""

from datetime import UTC, datetime

from moodloop.store.config import load_config, set_setting
from moodloop.store.home import Home
from moodloop.store.records import Event
from moodloop.store.signals import open_store
from moodloop.store.tombstones import notice_edited_setting


def set_analytics(home: Home, *, on: bool) -> None:
    """Change the setting, and record the switch, so that no later catch-up reads what was said while it was off."""
    config = load_config(home)
    with open_store(home) as store:
        notice_edited_setting(store, config)
        if on != (config.analytics is not False):  # unset counts as on
            store.record(Event(type="on" if on else "off", timestamp=datetime.now(UTC)))
    if on != config.analytics:
        set_setting(home, "analytics", on)
