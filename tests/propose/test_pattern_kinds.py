import pytest

from moodloop.store.patterns import PatternKind


def test_the_kinds_are_spelt_as_in_stored_files():
    for stored in ("catalogue", "house", "model", "analyst", "quality", "ignored", "upkeep", "own", "line"):
        assert PatternKind.of(f"{stored}:a1:idle").pattern("a1", "idle") == f"{stored}:a1:idle"


@pytest.mark.parametrize("pattern", ["", "model", "Model:a1", "mine:a1", ":model:a1"])
def test_a_pattern_of_the_persons_own_spelling_has_no_kind_and_its_rule_still_loads(desk, pattern):
    assert PatternKind.of(pattern) is None
    desk.add_rule("Sign with the teal pen.", pattern=pattern)
    assert [rule.meta.pattern for rule in desk.inputs().rules.active] == [pattern]
    assert desk.file().problems == []
