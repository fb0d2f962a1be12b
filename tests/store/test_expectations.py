"""An expectation as a person writes it and reads it."""

import pytest

from moodloop.errors import MoodloopError
from moodloop.sense.pattern_checks import check_expectation
from moodloop.store.expectations import Condition, parse_expectation


@pytest.mark.parametrize(
    "text",
    [
        "{never: {command: '^npm '}}",
        "never: {command: '^npm '}",
        "never:\n\xa0\xa0command:\xa0'^npm\xa0'",
        "expect:\n\tNever:\n\t\tcommand: '^npm '\r\n",
        '{"expect": {"never": {"command": "^npm ", "path": null}}}',
    ],
)
def test_yaml_and_json_are_read_in_any_layout(text):
    assert parse_expectation(text).plain == {"never": {"command": "^npm "}}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "either `never`, or `after` and `then`"),
        ("npm", "not YAML"),
        ("{never: {command: ^a[bc]}}", "single quotes"),
        ("{nevr: {command: a}}", "nevr is an unknown key .known: never, after"),
        ("{never: {cmd: a}}", "never.cmd is an unknown key .known: command, path"),
        ("{never: npm}", "never needs keys"),
        ("{never: {command: [a, b]}}", "one pattern"),
        ("{never: {command: a, path: b}}", "never: give either a `command`"),
        ("{after: {path: a}}", "`after` and `then`"),
        ("{never: {command: '(a'}}", "never.command .a is not a regular expression"),
        ("{after: {path: a}, then: {command: b}, before: {command: '(a+)+$'}}", "before.command .* too slow"),
        ("{never: {added: '(x|xx)+y'}}", "too slow"),
        *((f"{{never: {{command: '{any_}'}}}}", "every command") for any_ in (".", ".+", r"\w", "^", "a|", "^[a-z]")),
        (r"{never: {added: '\S'}}", "every line"),
        *((f"{{never: {{path: '{glob}'}}}}", "every file") for glob in ("**", "*", "**/*", "*.*")),
        (r"{never: {path: '^src/.*\.ts$'}}", "not a glob"),
        (r'{never: {command: "\bnpm"}}', "single quotes"),
        ("{after: {command: a}, then: {command: a}}", "the same as its `after`"),
    ],
)
def test_one_that_would_not_work_is_refused_with_the_cause(text, reason):
    with pytest.raises(MoodloopError, match=reason):
        check_expectation(parse_expectation(text))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("{never: {command: '^(npm|npx) '}}", "Never run `npm` or `npx`."),
        (r"{never: {added: 'except:\s*$'}}", "Never add a line that ends with `except:` to any file."),
        (
            r"{never: {added: '(?m)^\s*\S*pkg\S*\s*:\s*[\x22\x27]?(minor|major)[\x22\x27]?\s*$'}}",
            "Never add a line that is `…pkg…: minor` or `…pkg…: major` to any file.",
        ),
        ("{never: {path: '*.{a,b,c,d,e,f,g,h,i}'}}", "Never edit `*.{a,b,c and 6 more}`."),
        ("{never: {command: '^make .*$'}}", "Never run `make`."),
        *(
            (f"{{never: {{command: '{pattern}'}}}}", f"Never run a command that matches `{pattern}`.")
            for pattern in ("^cat [^|]*$", "^npm [^t]+", "^rm .{20,}", "^pip.? install")
        ),
        ("{never: {added: '^ +import'}}", "Never add a line that matches `^ +import` to any file."),
        (r'{never: {path: "a\e[2J"}}', "Never edit `a<U+001B>[2J`."),
        (r"{never: {path: 'tests/**', added: '\.only\('}}", "Never add `.only(` to `tests/**`."),
        ("{never: {path: '**', added: '^import os'}}", "Never add a line that begins with `import os` to any file."),
        (
            "{after: {path: 'src/**'}, then: {command: '^bun run verify'}}",
            "After editing `src/**`, run `bun run verify`.",
        ),
        (
            "{after: {path: '**'}, then: {command: '^make'}, before: {command: '^git push'}}",
            "After editing any file, run `make` before running `git push`.",
        ),
        ("{after: {path: a.ts}, then: {path: b.ts}}", "After editing `a.ts`, also edit `b.ts`."),
    ],
)
def test_a_good_one_is_accepted_and_reads_as_a_sentence(text, sentence):
    expectation = parse_expectation(text)
    check_expectation(expectation)
    assert expectation.sentence() == sentence


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"^git\s+stash(\s|$)", "`git stash`"),
        (r"\bnp[mx]\b(?![\w-])", "`npm` or `npx`"),
        (r"^bun (run )?test", "`bun test` or `bun run test`"),
        (r"^pip3? install( -U)?", "`pip install` or `pip3 install`"),
        (r"^git stash(?! (list|show))", "`git stash` (other than `git stash list` or `git stash show`)"),
        (r"^git push.*--force(?!-with-lease)", "`git push … --force` (other than `git push … --force-with-lease`)"),
        (r"^(?!.*--dry-run)git clean", "`git clean` without `--dry-run`"),
        (r"^gh pr create\b(?![\s\S]*(--draft| -d\b))", "`gh pr create` without `--draft` or `-d`"),
        (r"^git push (.* )?-f\b", "`git push … -f`"),
        (r"^git add (-A|\.)$", "`git add -A` or `git add .` with nothing after it"),
        (r"pytest.*\| *tail", "`pytest … | tail`"),
        ("^(bun|pnpm)( run)? (test|lint|build)", "`bun/pnpm [run] test/lint/build`"),
        (r"^npm\s*install", "`npm install`"),
        ("--no-verify", "a command with `--no-verify`"),
        (r"^sleep \d{3}", r"a command that matches `^sleep \d{3}`"),
        (r"(?<!uv run )pytest", "a command that matches `(?<!uv run )pytest`"),
        (r"^git add (-A|\.$)", r"a command that matches `^git add (-A|\.$)`"),
        ("(a", "a command that matches `(a`"),
    ],
)
def test_a_pattern_is_put_into_words_where_they_are_true_to_it(pattern, words):
    assert Condition(command=pattern).phrase() == f"run {words}"
