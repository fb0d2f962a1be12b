"""The report's charts, as inline SVG. They take their colours from the page, and hold only numbers and dates."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.stats import Stats, TrendPoint
from moodloop.text.formatting import per_hundred

FEWEST_TURNS = 10  # the rate of fewer is mostly chance, and would set the scale

_FONT_SIZE = 12
_DAY_SECONDS = 86_400
_PIXELS_PER_DATE = 90
_PIXELS_PER_MARK = 56


def drawn_points(stats: Stats) -> list[TrendPoint]:
    solid = [point for point in stats.trend if point.turns >= FEWEST_TURNS]
    return solid if 2 * len(solid) > len(stats.trend) else stats.trend


def approvals(stats: Stats) -> list[tuple[int, datetime]]:
    """The number of each rule that was approved in the period, and when."""
    numbered = enumerate((each.rule.meta.approved.astimezone() for each in stats.rules), 1)
    return [(number, moment) for number, moment in numbered if not stats.filter.is_before(moment)]


def trend(stats: Stats, width: int) -> Markup:
    """Complaints and paradoxes over time. Text in an SVG shrinks with it, so the page asks for two widths."""
    points, marks = drawn_points(stats), [(number, moment.timestamp()) for number, moment in approvals(stats)]
    middle = {"day": 0.5, "week": 3.5, "month": 15}[stats.unit] * _DAY_SECONDS
    places = [_midnight(point.start) + middle for point in points]
    lines = [point.complaints for point in points], [point.paradoxes for point in points]
    highest = max(100 * max(point.complaints, point.paradoxes) / point.turns for point in points)
    levels = _levels(highest)
    left = min([places[0] - middle, *(when for _, when in marks)])
    right = max([places[-1] + middle, *(when for _, when in marks)])

    chart = _chart(
        pygal.XY, width, 260, range=(0, levels[-1]), xrange=(left, right), dots_size=3, print_labels=True, margin_top=26
    )
    chart.config.margin_right = 26
    chart.y_labels = [{"value": level, "label": f"{level:g}"} for level in levels]
    chart.x_labels = _dates(left, right, width // _PIXELS_PER_DATE)
    for line in lines:
        chart.add("", [(x, 100 * y / point.turns) for x, y, point in zip(places, line, points, strict=True)])
    labels = _mark_labels(marks, (right - left) * _PIXELS_PER_MARK / width)
    for number, when in marks:
        chart.add("", [(when, 0), {"value": (when, levels[-1]), "label": labels.get(number, "")}], dots_size=0)
    return _inline(chart, "trend", f"Complaints and paradoxes per 100 turns, by {stats.unit}")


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


def _dates(left: float, right: float, most: int) -> list[dict[str, object]]:
    first, last = (date.fromtimestamp(moment).toordinal() for moment in (left + _DAY_SECONDS - 1, right))
    days = [date.fromordinal(day) for day in range(first, last + 1)]
    if len(days) > 150:
        ticks = {day: f"{day:%b %Y}" for day in days if day.day == 1}
    else:
        ticks = {day: f"{day.day} {day:%b}" for day in days if len(days) < 28 or day.weekday() == 0}
    shown = list(ticks)[:: math.ceil(len(ticks) / most) or 1]
    return [{"value": _midnight(day), "label": ticks[day]} for day in shown]


def _mark_labels(marks: Sequence[tuple[int, float]], room: float) -> dict[int, str]:
    """The label of each approval, by its number. Those that lie too close share one, such as "2–4"."""
    labels: dict[int, str] = {}
    first, since = 0, -math.inf
    for number, when in marks:
        if when - since > room:
            first, since = number, when
        labels[first] = str(first) if number == first else f"{first}–{number}"
    return labels


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
