"""How commands print. Plain click, because importing rich would double the start-up of `list` and `status`."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from moodloop.errors import MoodloopError
from moodloop.text.formatting import count, visible

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")

_PROBLEMS_SHOWN = 10
_SUGGESTED_COMMAND = re.compile(r"`(?:moodloop|[/$]mood) [^`]{1,40}`")
_GLUE = "\0"  # stands for a space at which no line may end; visible() has left none in the text
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where a line may end after any character
_WORD = re.compile(f" *(?:[{_UNSPACED}][、。，！？：；」）]*|[^ {_UNSPACED}]+)")


def width() -> int:
    return min(shutil.get_terminal_size().columns, 100)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str, indent: str = "", *, err: bool = False, **style: Any) -> None:
    """Print wrapped text in which nothing can act on the terminal. `indent` leads the first line."""
    room = max(width() - len(indent), 20)
    for line in _wrapped(visible(text), room):
        click.echo(visible(indent) + (click.style(line, **style) if style else line), err=err)
        indent = re.sub("[^│]", " ", indent)  # the stem of a tree goes on


def _wrapped(text: str, room: int) -> Iterator[str]:
    for paragraph in text.split("\n"):
        glued = _SUGGESTED_COMMAND.sub(lambda command: command[0].replace(" ", _GLUE), paragraph)
        line, used = "", 0
        for word in _WORD.findall(glued.expandtabs()):
            if line and used + _columns(word) > room:
                yield line
                line, used, word = "", 0, word.lstrip(" ")
            line, used = line + word.replace(_GLUE, " "), used + _columns(word)
        yield line


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text.replace(_GLUE, " "))


def complain(text: str, lead: str, colour: str) -> None:
    """Print to stderr: wrapped on a terminal, and otherwise on one line, so that a log can be searched."""
    if sys.stderr.isatty():
        say(text, lead, err=True, fg=colour)
    else:
        click.echo(lead + visible(text), err=True)


def warn(*texts: str) -> None:
    for text in texts:
        complain(text, "warning: ", "yellow")


def warn_of_some(problems: Iterable[str], always: Sequence[str] = ()) -> None:
    """Warns of the first few problems, each once, and counts the rest."""
    distinct = list(dict.fromkeys(problems))
    warn(*dict.fromkeys([*distinct[:_PROBLEMS_SHOWN], *always]))
    if len(distinct) > _PROBLEMS_SHOWN:
        warn(f"and {count(len(distinct) - _PROBLEMS_SHOWN, 'more problem')}")


@contextmanager
def progress_bar(label: str, **options: Any) -> Iterator[Callable[[int, int], None]]:
    """A function that moves a bar, which is drawn only on a terminal and once there is something to read."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars:
                hidden = not sys.stderr.isatty()
                bar = click.progressbar(length=total, label=label, file=sys.stderr, hidden=hidden, width=20, **options)
                bars.append(stack.enter_context(bar))
            bars[0].length = total
            bars[0].update(done - bars[0].pos)

        yield progress


def print_prompts(name: str, prompts: Sequence[str]) -> None:
    for number, prompt in enumerate(prompts, 1):
        click.secho(f"── {name} {number} of {len(prompts)} ──", bold=True)
        click.echo(visible(prompt))


def confirm(question: str, *, default: bool = False) -> None:
    """Ask, and raise MoodloopError unless the answer is yes."""
    try:
        agreed = click.confirm(question, default=default)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise MoodloopError("there is nobody to ask, so nothing was changed; pass --yes to go ahead") from None
    if not agreed:
        raise MoodloopError("nothing was changed")


def short_path(path: object) -> str:
    text, home = str(path), os.path.expanduser("~")
    return "~" + text.removeprefix(home) if text.startswith(home.rstrip("/") + "/") and home != "/" else text


def print_markdown(markdown: str) -> None:
    """Prints it rendered on a terminal, and as it is in a pipe."""
    if not sys.stdout.isatty():
        click.echo(visible(markdown).strip())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    # rich would drop HTML, and with it the <U+202E> that stands for a hidden character.
    text = re.sub(r"<(?=U\+[0-9A-F]{4,5}>)", r"\\<", visible(markdown))
    Console(width=width()).print(Markdown(text, hyperlinks=False))
