"""A rule for a line that is limited to some files holds for no others."""

import pytest

from moodloop.audit.counts.limits import Limits
from moodloop.audit.remedies.narrowing import narrowed
from moodloop.store.expectations import Expectation
from support.breaches import PROJECT, edit, outcome

WEB, GLOBS = Limits(folders=("web",)), Limits(paths=("api/**/*.{ts,tsx}", "*.sql"))
LINT = {"then": {"command": "^make lint"}}


@pytest.mark.parametrize(
    ("expect", "limits", "inside", "outside"),
    [
        ({"never": {"added": "x"}}, WEB, ["web/a.ts", "web/b/c.ts"], ["a.ts", "docs/web/a.ts", "website/a.ts"]),
        ({"never": {"path": "gen/**"}}, WEB, ["web/gen/a.ts", "web/b/gen/a.ts"], ["gen/a.ts", "web/a.ts"]),
        ({"never": {"path": "{web/gen/**,*.lock}"}}, WEB, ["web/gen/a", "web/a.lock"], ["a.lock", "b/web/gen/a"]),
        ({"after": {"path": "**"}} | LINT, GLOBS, ["api/b/a.tsx", "db/a.sql"], ["api/a.py", "old/api/a.ts"]),
    ],
)
def test_an_edit_counts_only_within_the_limits(expect, limits, inside, outside):
    held = narrowed(Expectation(**expect), limits).plain
    assert [path for path in inside + outside if outcome(held, edit(f"{PROJECT}/{path}")) == "broken"] == inside


@pytest.mark.parametrize(
    ("expect", "limits"),
    [
        ({"never": {"command": "^npm "}}, WEB),
        ({"after": {"command": "^npm "}} | LINT, GLOBS),
        ({"after": {"path": "**"}, "before": {"command": "^git push"}} | LINT, WEB),
        ({"never": {"path": "gen/**"}}, GLOBS),
        ({"never": {"path": "../gen/**"}}, WEB),
        ({"never": {"added": "x"}}, Limits(folders=("app/[id]",))),
    ],
)
def test_there_is_none_where_a_glob_cannot_say_the_limit(expect, limits):
    assert narrowed(Expectation(**expect), limits) is None
