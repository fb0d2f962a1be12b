import re
from datetime import timedelta

import pytest

from moodloop.measure.report import render_report
from support.measuring import Past


def test_by_default_it_is_written_to_the_state_folder_and_nowhere_else(box):
    Past(box).sessions(3, 1)
    assert "~/.local/share/moodloop/report.html" in box.run("report").stdout
    assert "How the agent did in shop" in (box.state / "report.html").read_text()
    assert [path.name for path in box.project.iterdir()] == [".git"]


def test_it_takes_a_project_a_period_and_a_file(box):
    Past(box, step=timedelta(days=1)).sessions(3, project="/gone/blog").sessions(3)
    box.run("report", "--project", "blog", "--since", "2026-01-06", "--output", "out.html", env={"LANG": "C"})
    page = (box.project / "out.html").read_text(encoding="utf-8")
    assert "How the agent did in blog" in page
    assert "2 sessions · 20 turns" in page


def test_a_file_that_cannot_be_written_is_named(box):
    assert "missing/out.html" in box.run("report", "--output", "missing/out.html", expect=1).stderr


def test_it_names_no_address_and_no_path(box, home):
    past = Past(box).sessions(20, 3, complaints=1)
    past.approve(scope=box.project)
    page = render_report(past.sessions(20, rules=("a1",)).home)
    assert not re.search(r"https?:|//|<script|url\(|@import", page)
    assert str(box.root) not in page
    assert page == render_report(home)


@pytest.mark.parametrize("faults", [0, 1])
def test_a_single_turn_is_enough_for_a_chart(box, faults):
    assert "<circle" in render_report(Past(box).sessions(1, faults, turns=1).home)


def test_a_broken_rule_file_is_mentioned_and_stops_nothing(box, home):
    Past(box).sessions(2).approve().path.write_text("no front matter")
    assert "1 file that could not be read" in render_report(home)
