"""The report's charts, as inline SVG. They take their colours from the page, and hold only numbers and dates."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from itertools import accumulate, pairwise
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.stats import Stats
from moodloop.measure.totals import TrendPoint, Unit, shortened_steps
from moodloop.text.formatting import per_hundred

FEWEST_TURNS = 10  # the rate of fewer is mostly chance, and would set the scale

_FONT_SIZE = 12
_DAYS = {"day": 1, "week": 7, "month": 31}
_LONGEST_BREAK = 3  # points
_PIXELS_PER_DATE = 110
_PIXELS_PER_MARK = 56


def drawn_points(stats: Stats) -> list[TrendPoint]:
    solid = [point for point in stats.trend if point.turns >= FEWEST_TURNS]
    return solid if 2 * len(solid) > len(stats.trend) else stats.trend


class TimeAxis:
    """Places the points, in days from the first one's start. They alone set its length. A long break is shortened."""

    def __init__(self, stats: Stats) -> None:
        self.points, self.days = drawn_points(stats), _DAYS[stats.unit]
        self._starts = [point.start for point in self.points]
        steps = shortened_steps(self._starts, _LONGEST_BREAK * self.days)
        self.places = list(accumulate(steps, initial=0))
        self.length = self.places[-1] + self.days
        gaps = zip(pairwise(self._starts), steps, strict=True)
        self.resumes = {later for (earlier, later), step in gaps if (later - earlier).days > step}

        numbered = enumerate((each.rule.meta.approved.astimezone() for each in stats.rules), 1)
        approvals = {number: moment for number, moment in numbered if not stats.filter.is_before(moment)}
        self.marks = {number: x for number, moment in approvals.items() if (x := self._place(moment)) is not None}
        self.unmarked = {number: moment for number, moment in approvals.items() if number not in self.marks}

    def _place(self, moment: datetime) -> float | None:
        """None for a moment before the first point or after the last."""
        at = bisect_right(self._starts, moment.date()) - 1
        if at < 0:
            return None
        since = (moment.replace(tzinfo=None) - datetime.combine(self._starts[at], time())) / timedelta(days=1)
        if since <= self.days:
            return self.places[at] + since
        if at + 1 == len(self.places):
            return None
        share = (since - self.days) / ((self._starts[at + 1] - self._starts[at]).days - self.days)
        return self.places[at] + self.days + share * (self.places[at + 1] - self.places[at] - self.days)


def trend(axis: TimeAxis, unit: Unit, width: int) -> Markup:
    """Complaints and paradoxes over time. Text in an SVG shrinks with it, so the page asks for two widths."""
    placed = dict(zip(axis.places, axis.points, strict=True))
    levels = _levels(max(100 * max(point.complaints, point.paradoxes) / point.turns for point in axis.points))
    days_per_pixel = axis.length / width

    chart = _chart(pygal.XY, width, 260, range=(0, levels[-1]), xrange=(0, axis.length), dots_size=3, print_labels=True)
    chart.config(margin_top=26, margin_right=36, margin_left=14, allow_interruptions=True)
    chart.y_labels = [{"value": level, "label": f"{level:g}"} for level in levels]
    chart.x_labels = _dates(placed, unit, days_per_pixel * _PIXELS_PER_DATE)
    for name in ("complaints", "paradoxes"):
        line: list[tuple[float, float | None]] = []
        for start, point in placed.items():
            x = start + axis.days / 2
            line += [(x, None)] * (point.start in axis.resumes) + [(x, 100 * getattr(point, name) / point.turns)]
        chart.add("", line)
    labels = _mark_labels(list(axis.marks.items()), days_per_pixel * _PIXELS_PER_MARK)
    for number, x in axis.marks.items():
        chart.add("", [(x, 0), {"value": (x, levels[-1]), "label": labels.get(number, "")}], dots_size=0)
    return _inline(chart, "trend", f"Complaints and paradoxes per 100 turns, by {unit}")


def before_and_after(verdict: RuleVerdict) -> Markup:
    sides = {"after": verdict.after, "before": verdict.before}  # drawn from the bottom up
    longest = 100 * max(side.rate for side in sides.values()) or 1
    chart = _chart(
        pygal.HorizontalBar,
        300,
        64,
        range=(0, 1.25 * longest),
        print_values=True,
        print_values_position="top",
        print_zeroes=True,
        show_x_labels=False,
        formatter=lambda rate: per_hundred(rate, 100),
    )
    chart.x_labels = list(sides)
    chart.add("", [{"value": 100 * side.rate, "node": {"data-side": name}} for name, side in sides.items()])
    return _inline(chart, "rates", f"{verdict.before} per 100 turns before, {verdict.after} after")


def _chart(kind: Any, width: int, height: int, **options: object) -> Any:
    style = Style(label_font_size=_FONT_SIZE, major_label_font_size=_FONT_SIZE, value_font_size=_FONT_SIZE)
    common = {"css": [], "js": [], "no_prefix": True, "show_legend": False, "margin": 4, "truncate_label": -1}
    return kind(width=width, height=height, style=style, **common, **options)


def _inline(chart: Any, name: str, description: str) -> Markup:
    """The SVG without pygal's script, styles and tooltips, or the addresses in its comments and namespace."""
    root = chart.render_tree()
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag in ("defs", "desc", "title") or not isinstance(child.tag, str):
                parent.remove(child)
    root.attrib.clear()
    box = f"0 0 {chart.config.width} {chart.config.height}"
    root.attrib.update({"viewBox": box, "class": name, "role": "img", "aria-label": description})
    return Markup(etree.tostring(root, encoding="unicode"))


def _levels(highest: float) -> list[float]:
    step = next(step for step in (0.25, 0.5, 1, 2, 5, 10, 25) if highest <= 5 * step) if highest else 1
    return [step * level for level in range(max(math.ceil(highest / step), 2) + 1)]


def _dates(placed: Mapping[int, TrendPoint], unit: Unit, room: float) -> list[dict[str, object]]:
    """Labels for the start of the last point, and of as many before it as there is room for."""
    several_years = len({point.start.year for point in placed.values()}) > 1
    labels: list[dict[str, object]] = []
    previous = math.inf
    for x in sorted(placed, reverse=True):
        if previous - x >= room:
            day, previous = placed[x].start, x
            label = f"{day:%b %Y}" if unit == "month" else f"{day.day} {day:%b}" + f" {day.year}" * several_years
            labels.insert(0, {"value": x, "label": label})
    return labels


def _mark_labels(marks: Sequence[tuple[int, float]], room: float) -> dict[int, str]:
    """The label of each approval, by its number. Those that lie too close share one, such as "2–4"."""
    labels: dict[int, str] = {}
    first, since = 0, -math.inf
    for number, when in marks:
        if when - since > room:
            first, since = number, when
        labels[first] = str(first) if number == first else f"{first}–{number}"
    return labels
