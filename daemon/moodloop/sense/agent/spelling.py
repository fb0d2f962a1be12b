"""How a check was started, such as "uv run pytest", in words that are safe to store.

A command line may hold anything, so only the check's name and the words that are listed here are kept.
"""

import re

from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT, plain_name
from moodloop_hook.checks.shell import SHELLS, Command, program_name
from moodloop_hook.expectations.wrappers import Unwrapped

KEPT_ARGUMENTS = ("--noEmit", "./...", ".")  # without one of these, it would be another check

_LAUNCHERS = re.compile(
    r"(?:(?:\S*/)?(?:"
    r"(?:uv|poetry|pdm|pipenv|hatch|rye|pixi|pipx|devbox|coverage|bun|yarn) run"
    r"|(?:bundle|npm|pnpm|yarn|composer|mise|asdf) exec"
    r"|python[\d.]{0,4}|pypy3?|py|-m|npx|bunx|pnpx|uvx|pnpm|yarn|bun|node|nyc|c8|php|ruby|spring|bash|sh|zsh"
    r"|sail|ddev(?: exec)?|lando|symfony|fvm|xcrun|xvfb-run"
    r"|docker[ -]compose (?:exec|run(?: --rm)?) [a-z][a-z_-]{0,19}"  # with the name of a service
    r") )*+"
)
_USUAL_FOLDER = re.compile(
    r"^(?:\./)?(?:(?:\.?venv|env|vendor|node_modules|\.?bin|scripts?|tools|ci|tests?)/){0,2}$"
    r"|(?<=/)(?:\.venv/bin|node_modules/\.bin|vendor/bin)/$"
)
# fmt: off
_TAKE_A_VALUE = frozenset({
    "--with", "--extra", "--group", "--project", "--directory", "--package", "--python", "--env-file", "--filter",
    "-C", "-W", "-X", "-e", "-f", "-p", "-w",
})
# fmt: on
_KEPT_FLAGS = ("-m", "--rm")
_NEEDS_A_LAUNCHER = re.compile(r"unittest|py_compile|compileall|artisan\b.*|\S+\.(?:py|sh)\b.*")
_MOST_WORDS = 60


def as_run(command: Command, check: str) -> str:
    """The command with its launcher and without its arguments, or "" if it was started in no usual way."""
    unwrapped, (program, *task) = Unwrapped(command), check.split()
    shell = [name for name, _ in unwrapped.layers if name in SHELLS][-1:]
    words = _without_options([*shell, *unwrapped.written[unwrapped.start :][:_MOST_WORDS]])
    at = next((at for at, word in enumerate(words) if plain_name(word) == plain_name(program)), None)
    if at is None or check in (TEST_SCRIPT, COMMIT_HOOK):
        return ""
    *launchers, program = map(_without_own_folders, words[: at + 1])
    if not _LAUNCHERS.fullmatch("".join(f"{word} " for word in launchers)):
        return ""
    rest = words[at + 1 :]
    once = ["run"] if rest[len(task) :][:1] == ["run"] and "run" not in task else []  # as in "vitest run"
    return " ".join([*launchers, program, *task, *once, *(word for word in KEPT_ARGUMENTS if word in rest)])


def is_a_command(check: str) -> bool:
    """Whether a check's name can be typed as it stands, unlike "unittest"."""
    return check not in (TEST_SCRIPT, COMMIT_HOOK) and not _NEEDS_A_LAUNCHER.fullmatch(check)


def _without_options(words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _TAKE_A_VALUE and (word[:1] != "-" or word in (*_KEPT_FLAGS, *KEPT_ARGUMENTS))
    ]


def _without_own_folders(word: str) -> str:
    usual = _USUAL_FOLDER.search(word[: word.rfind("/") + 1])
    return (usual[0] if usual else "") + program_name(word).partition("@")[0]
