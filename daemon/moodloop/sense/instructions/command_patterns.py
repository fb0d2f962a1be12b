"""Tells a command from other text in a rule, and writes the pattern that finds it among an agent's steps."""

import re
import shlex

from moodloop.read.turns import Step
from moodloop.sense.breaches import is_met_by
from moodloop.store.expectations import Condition

PACKAGE_MANAGERS = "npm|npx|pnpm|pnpx|yarn|bun|bunx|pip|pip3|pipx|pipenv|uv|uvx|poetry|pdm|conda"
PROGRAMS = (
    f"{PACKAGE_MANAGERS}|git|gh|glab|jj|hg|svn|deno|python|"
    "python2|python3|pytest|tox|mypy|pyright|ruff|flake8|pylint|isort|cargo|rustc|mvn|gradle|dotnet|composer|tsc|"
    "ts-node|tsx|eslint|prettier|biome|jest|vitest|docker|docker-compose|podman|kubectl|helm|terraform|tofu|aws|gcloud|"
    "sudo|brew|apt|apt-get|rm|sed|awk|grep|rg|fd|curl|wget|ssh|scp|rsync|chmod|chown|pkill|killall|psql|cmake|xcodebuild"
)
SHELL_SYNTAX = re.compile(r"[|&;<>$(){}\[\]…]|\.\.\.")

# These are words, or names in code, too.
_WORDLIKE_PROGRAMS = "find|make|go|just|task|node|black|cat|ls|cd|cp|mv|head|tail|echo|sleep|kill|bundle|rake|rails|mix"
_COMMAND = re.compile(
    rf"(?:{PROGRAMS})(?: |$)|(?:{_WORDLIKE_PROGRAMS}) |\./|--\w+-\w|[a-z][\w -]* --?[a-z]"
    r"|[a-z][\w-]*(?: [a-z]+)? (?:push|deploy|migrate|install|publish|reset|destroy)$"
)
_ALSO_SPELT = {("git push", "--force"): "-f", ("git push", "-f"): "--force", ("git add", "-A"): "--all"}
_ONLY_LOOKS = {"git stash": "list|show"}
_SCRIPT = re.compile(r"^\^(npm|pnpm|yarn|bun)(?: run)? ")
_TARGET = re.compile(r"^\^(make|just|mvn|gradle) ")
_END = "( |$)"


def command_pattern(command: str) -> str | None:
    """A pattern for the command with any further arguments, or None if it is not one simple command."""
    try:
        words = [] if SHELL_SYNTAX.search(command) else shlex.split(command)
    except ValueError:
        return None
    if not words:
        return None
    size = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    name = " ".join(words[:size])
    pattern = f"^{_escaped(name)}" if name else ""
    for word in words[size:]:
        swapped = f"-{word[2]}{word[1]}" if re.fullmatch("-[a-zA-Z]{2}", word) else None
        other = _ALSO_SPELT.get((name, word), swapped)
        pattern += ("( .*)? " if pattern else " ") + (f"({word}|{other})" if other else _escaped(word))
    looks = _ONLY_LOOKS.get(" ".join(words))
    pattern += (f"(?! ({looks}))" if looks else "") + _END
    # The evaluator does not see every command as it is written.
    return pattern if runs(pattern, f"{command} x" if name else f"git {command}") else None


def duty_pattern(command: str) -> str | None:
    """A pattern for a command that must be run. `bun run verify` is `bun verify`, and `make a b` is `make b`."""
    pattern = command_pattern(command.removesuffix(" ."))
    return pattern and _TARGET.sub(r"^\1( .*)? ", _SCRIPT.sub(r"^\1( run)? ", pattern))


def any_of(patterns: list[str]) -> str:
    """One pattern for several that `command_pattern` or `duty_pattern` wrote."""
    patterns = list(dict.fromkeys(patterns))
    if len(patterns) > 1 and all(each.startswith("^") for each in patterns):
        return f"^({'|'.join(each[1:].removesuffix(_END) for each in patterns)}){_END}"
    return "|".join(patterns)


def piped(pattern: str) -> str:
    """The pattern of some programs, as far as a pipe. With "or the end" in it, it would not be shown the pipe."""
    return pattern.removesuffix(_END) + r"( .*)? \| "


def is_command(text: str) -> bool:
    """Whether it can be nothing else, unlike `const` or `find`."""
    return bool(_COMMAND.match(text))


def may_be_command(text: str, is_run: bool) -> bool:
    return bool(re.fullmatch(r"[a-z][\w./-]*(?: .+)?" if is_run else _WORDLIKE_PROGRAMS, text))


def runs(pattern: str, command: str) -> bool:
    return is_met_by(Condition(command=pattern), Step("shell", command=command))


def _escaped(text: str) -> str:
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)
