"""One HTML file that needs nothing else: no script, no font and no request."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from moodloop.measure.edit_scores import check_label
from moodloop.measure.recurring import redacted_title
from moodloop.measure.report import charts
from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING, StatsFilter
from moodloop.measure.totals import Totals
from moodloop.sense.display import describe
from moodloop.store.home import Home
from moodloop.text.formatting import count, per_hundred, scope_name, visible
from moodloop.text.redact import redact


def render_report(home: Home, wanted: StatsFilter = EVERYTHING, audits: Sequence[object] = ()) -> str:
    """The page as HTML. It names projects without their paths and lists no evidence, so that it can be passed on.

    `audits` are the summaries of `audit/for_report.py`.
    """
    stats = gather_stats(home, wanted)
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown(stats.projects),
    )
    pages.filters.update(check=check_label, day=_day, place=scope_name, redact=redact, title_of=redacted_title)
    pages.filters.update(counted=count, describe=describe, numbered=_numbered, per_hundred=per_hundred, zip=zip)
    return pages.get_template("report.html").render(stats=stats, audits=audits, charts=charts)


def _shown(projects: Sequence[Totals]) -> Callable[[object], object]:
    """What a value becomes on the page. No character stays hidden, and a rule's words give away no project's path."""
    paths = sorted((each.name for each in projects if each.name.count("/") > 1), key=len, reverse=True)

    def show(value: object) -> object:
        if not isinstance(value, str) or isinstance(value, Markup):
            return value
        for path in paths:
            value = value.replace(path, scope_name(path))
        return visible(value)

    return show


def _numbered(projects: Sequence[Totals]) -> Iterator[tuple[str, Totals]]:
    """Each with its name. Namesakes get a number, since only their paths tell them apart."""
    seen = Counter[str]()
    for project in projects:
        seen[name := scope_name(project.name)] += 1
        yield name if seen[name] == 1 else f"{name} (folder {seen[name]})", project


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
