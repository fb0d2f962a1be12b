"""A reading names the command that was really run, and nothing private from its command line."""

import msgspec
import pytest
from msgspec.structs import replace

from moodloop.read.turns import Step, Turn
from moodloop.sense.first_reading import read_mood
from moodloop.sense.instructions.slots import fill_expectation, values_from
from moodloop.store.expectations import Expectation
from support.breaches import edit, outcome

AS_TYPED = [
    "pytest",
    "python3 -m unittest",
    "python3.12 -m pytest",
    "uv run pytest",
    "uv run python -m unittest",
    "poetry run mypy .",
    ".venv/bin/pytest",
    "python manage.py test",
    "npm test",
    "npm run test:unit",
    "npx vitest run",
    "npx tsc --noEmit",
    "pnpm exec playwright test",
    "./gradlew test",
    "./mvnw verify",
    "make test",
    "go test ./...",
    "cargo nextest run",
    "bundle exec rspec",
    "bin/rails test",
    "vendor/bin/phpunit",
    "php artisan test",
    "./scripts/check.sh",
    "bash scripts/lint.sh",
    "docker compose exec web pytest",
]
TRIMMED = {
    "cd /home/ann/shop && python3 -m unittest discover -s tests -v": "python3 -m unittest",
    "DB_PASSWORD=hunter2 timeout 60 uv run --extra ann pytest tests/ann -k hunter2": "uv run pytest",
    "/home/ann/shop/.venv/bin/python -W error -m pytest": ".venv/bin/python -m pytest",
    "/home/ann/.pyenv/shims/python3 -m unittest": "python3 -m unittest",
    "../ann/gradlew test -Ptoken=hunter2": "gradlew test",
    "bash -lc 'uv run pytest -q'": "uv run pytest",
    "go test -v -run TestAnn ./...": "go test ./...",
    "docker compose exec -T -e KEY=hunter2 web pytest": "docker compose exec web pytest",
    "docker run --rm -v /home/ann:/src ann/image pytest": "",
    "conda run -n ann pytest": "",
    "python test_ann.py": "",
}


def failing(command, session="s1"):
    return read_mood(Turn(steps=[Step("shell", command=command, output="", ok=False)], session_id=session), "/shop")


def named_in_a_rule(*readings):
    return values_from([], readings).get("check")


def released(reading):
    return replace(reading, cues=tuple(replace(cue, command="") for cue in reading.cues))


@pytest.mark.parametrize(("line", "named"), [*zip(AS_TYPED, AS_TYPED, strict=True), *filter(all, TRIMMED.items())])
def test_a_rule_names_the_command_as_it_was_run_and_that_run_keeps_its_expectation(line, named):
    values = values_from([], [failing(line, "s1"), failing(line, "s2")])
    assert values == {"check": f"`{named}`"}
    wanted = Expectation.model_validate({"after": {"path": "*.py"}, "then": {"command": "{check}"}})
    expect = fill_expectation(wanted, values).plain
    assert outcome(expect, edit("cart.py"), line) == "kept"
    assert outcome(expect, edit("cart.py"), "python3 -m http.server") == "broken"


@pytest.mark.parametrize(("line", "kept"), TRIMMED.items())
def test_nothing_private_is_kept_of_a_command_line(line, kept):
    reading = failing(line)
    assert {cue.command for cue in reading.cues} == {kept}
    stored = msgspec.json.encode(reading.cues).lower()
    assert b"ann" not in stored
    assert b"hunter2" not in stored


def test_a_secret_in_the_name_of_a_task_is_redacted_and_never_in_a_rule():
    readings = [failing("npm run test:AKIAQ7RZ4XW2LM9TB3KD", session) for session in ("s1", "s2")]
    assert readings[0].cues
    assert b"AKIA" not in msgspec.json.encode(readings)
    assert named_in_a_rule(*readings) is None


def test_the_ways_to_start_one_check_count_together_and_the_commonest_is_named():
    assert named_in_a_rule(failing("uv run pytest", "s1"), failing("pytest", "s2")) == "`pytest`"
    lines = ("pytest", "uv run pytest", "uv run pytest -x")
    assert named_in_a_rule(*(failing(line, line) for line in lines)) == "`uv run pytest`"
    old, new = released(failing("python3 -m unittest", "s1")), failing("python3 -m unittest", "s2")
    assert named_in_a_rule(old, new) == "`python3 -m unittest`"


@pytest.mark.parametrize(
    ("line", "named"),
    [("pytest", "`pytest`"), ("python3 -m unittest", None), ("python manage.py test", None), ("node a.test.js", None)],
)
def test_of_readings_without_a_command_a_rule_names_only_what_can_be_typed(line, named):
    readings = [released(failing(line, session)) for session in ("s1", "s2")]
    assert readings[0].cues
    assert named_in_a_rule(*readings) == named
