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


def spread(page):
    """Where each point of the wide chart's first line lies, as a share of the chart's width."""
    chart = re.search(r'<svg viewBox="0 0 (\d+).*?</svg>', page, re.S)
    places = {float(x) / int(chart[1]) for x in re.findall(r'<circle cx="([\d.]+)"[^>]* r="3"', chart[0])}
    return sorted(places)


@pytest.mark.parametrize("approved", ["2026-12-31T12:00:00Z", "2025-01-01T12:00:00Z"])
def test_an_approval_far_from_the_history_does_not_squeeze_it(box, approved):
    past = Past(box, step=timedelta(days=1)).sessions(14, 1)
    past.approve(approved=approved)
    page = render_report(past.home)
    assert spread(page)[-1] - spread(page)[0] > 0.75
    assert re.search(r"outside the time shown:\s+rule 1 on \d+ (Dec 2026|Jan 2025)", page)


def test_nor_does_a_session_after_a_long_break(box):
    past = Past(box, step=timedelta(days=1)).sessions(56, 1)
    past.clock += timedelta(days=400)
    past.approve()
    page = render_report(past.sessions(1, rules=("a1",)).home)
    *history, _ = spread(page)
    assert (len(history), history[-1] - history[0] > 0.5) == (8, True)
    assert all(part in page for part in ("a long break has been shortened", "Rule approved", "2027</text>"))


def test_a_broken_rule_file_is_mentioned_and_stops_nothing(box, home):
    Past(box).sessions(2).approve().path.write_text("no front matter")
    assert "1 file that could not be read" in render_report(home)
