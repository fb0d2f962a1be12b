"""OpenCode's list of terminal plugins is the person's own file."""

import pytest

from moodloop.install import json_text
from support.files import put

SETTINGS = ".config/opencode/tui.jsonc"


def plugins(box):
    return json_text.parse((box.home / SETTINGS).read_text())["plugin"]


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("", []),
        ('{"theme": "a,}"}', []),
        ('{"plugin": []}', []),
        ('\ufeff{\r\n\t// mine\r\n\t"plugin": ["a", ["b", {"c": 1,}], /* last */ ],\r\n}\r\n', ["a", ["b", {"c": 1}]]),
    ],
)
def test_the_entry_comes_after_the_persons_own_and_goes_without_a_trace(box, text, others):
    put(box.home, {SETTINGS: text})
    before = (box.home / SETTINGS).read_bytes()
    box.run("install", "opencode", "--yes")
    assert plugins(box) == [*others, "./moodloop-tui.js"]
    box.run("uninstall")
    assert (box.home / SETTINGS).read_bytes() == before


def test_a_plugin_that_was_added_later_stays(box):
    box.run("install", "opencode", "--yes")
    put(box.home, {SETTINGS: '{"plugin": ["./moodloop-tui.js", "theirs",]}'})
    assert "Nothing was changed" in box.run("install", "opencode").stdout
    box.run("uninstall")
    assert plugins(box) == ["theirs"]


@pytest.mark.parametrize(("text", "cause"), [('{"plugin": "a"}', "must be a list"), ("{\n'a'", "line 2 is not valid")])
def test_settings_that_cannot_take_it_stop_the_install(box, text, cause):
    put(box.home, {SETTINGS: text})
    assert cause in " ".join(box.run("install", "opencode", "--yes", expect=1).stderr.split())
    assert [path.read_text() for path in (box.home / SETTINGS).parent.iterdir()] == [text]
