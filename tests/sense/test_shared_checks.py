"""The comment in which a repository carries a trigger and an expectation."""

import pytest

from moodloop.sense.shared_checks import Check, carried
from moodloop_hook.exported.entries import live_items, markers
from support.rules import NO_STASH

CHECK = Check(expect=NO_STASH)


def entry(id_, check, item="- Do not."):
    return "\n".join([*markers([id_], {id_: check.written}), item, ""])


@pytest.mark.parametrize(
    "pattern",
    ["a --> b", "x --!> <!-- y", "push --force", "i @acme/ui.md", "a `b` ```", "\"a\" 'b' \\\\", "größe|删除"],
)
def test_any_pattern_comes_back_and_stays_inside_its_comment(pattern):
    check = Check(trigger={"command": pattern}, expect={"never": {"added": pattern}})
    assert not set(check.written) & set("<>@`\n")
    assert carried(entry("a1", check)) == {3: (("a1",), "Do not.", check.trigger, check.expect)}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("-->\n", "-->  \n\n").replace("\n- ", "\n* "),
    ],
)
def test_a_formatter_does_no_harm(saved):
    text = saved(entry("a1", CHECK, "- Do not.\n  Ever."))
    assert [(each.text, each.expect) for each in carried(text).values()] == [("Do not.\nEver.", CHECK.expect)]
    assert live_items(text) == {"Do not. Ever."}


def test_a_check_that_lost_its_rule_does_not_pass_to_the_next():
    left_behind = entry("a1", CHECK).partition("\n")[0]
    assert carried(f"{left_behind}\n\n<!-- moodloop rule b2 -->\n- Be brief.\n") == {
        4: (("b2",), "Be brief.", None, None)
    }


def test_an_example_or_one_side_of_a_merge_conflict_is_no_check():
    assert carried(f"```\n{entry('a1', CHECK)}```\n") == {}
    assert carried(f"<<<<<<< HEAD\n{entry('a1', CHECK)}=======\n>>>>>>> main\n") == {}
