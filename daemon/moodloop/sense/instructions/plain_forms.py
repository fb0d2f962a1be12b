"""The expectation of an order in a plain English form: "never run `X`", "use `X`, not `Y`", "don't edit `PATH`",
"never pipe tests into `X`", "run `X` after editing `PATH`" or "run `X` before you commit".

A whole sentence or clause must fit a form, and nothing around it may confine it, so "never push on main" gets none.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.sense.instructions import form_grammar as grammar
from moodloop.sense.instructions.command_patterns import (
    PACKAGE_MANAGERS,
    PROGRAMS,
    SHELL_SYNTAX,
    any_of,
    command_pattern,
    duty_pattern,
    is_command,
    may_be_command,
    piped,
    runs,
)
from moodloop.sense.instructions.conditions import is_general, is_topic, makes_exception, sets_no_scene
from moodloop.sense.instructions.sentences import names_in
from moodloop.sense.pattern_checks import check_expectation, why_unusable
from moodloop.store.expectations import Condition, Expectation
from moodloop.text.piped_tests import piped_tests

LONGEST = 600  # characters; a longer rule has more to say than a form holds
_HAS_MANY_SPELLINGS = re.compile(r"^python|/|\.\w")  # as `./check.sh` is also `bash check.sh`
_MANAGER = re.compile(PACKAGE_MANAGERS)
_SLASHED = re.compile(rf"`(?:{PROGRAMS})(?:/(?:{PROGRAMS}))+[ `]")
_MAY_SPARE = re.compile(r"`|\b(?:skip|or|if)\b", re.I)
_NEGATION = re.compile(r"\b(?:never|not|don't|avoid)\b", re.I)
_ANOTHER_BAN = re.compile(r"(?:^|[.;,] +|and )(?:never|do not|don't|avoid)\b", re.I)
_ASKED_FOR = re.compile(rf"\b(?:uses?|run|with) `?((?:{PROGRAMS})\b[\w -]*)", re.I)
_WARNED_OF = re.compile(
    r"(?:\bnot|n't|\bnever|instead of) (?:use |run )?(?:`[^`]+`|\w+)|`[^`]+` (?:will |would |can )?"
    r"(?:break|lose|fail|corrupt|clobber|overwrite|create a|creates a|writes? a)s?\b",
    re.I,
)
# Nobody wants the checks run again for a changelog that was written after them.
SOURCE_FILES = "*.{py,js,jsx,ts,tsx,go,rs,rb,java,kt,swift,c,cpp,cs,php}"
_DEADLINES = {"commit": "git commit", "push": "git push", r"\b(?:PR|pull)\b": "gh pr create"}
_FILE_NAME = re.compile(r"\S*[/*]\S*|\.[\w.-]+|\w+file|go\.(?:mod|sum)|LICENSE|README|CHANGELOG")
_CLAUSE_END = re.compile(r"`[^`]*`|(?P<label>: | [-–—]+ |[–—])|(?P<sentence>[.!;] |, (?:so |and |(?=never )))")
_CROSS = re.compile(r"^[-* ]*(?:[❌🚫⛔✗✘]\W*?|(?:forbidden|banned|prohibited): )(?=[\w`])", re.I)

Parts = dict[str, str]


class PlainForm(NamedTuple):
    expect: Expectation
    is_partial: bool  # the text asks for more than that


def plain_expectation(rule: str) -> Expectation | None:
    """The expectation that says what the rule's first plain order does, or None if there is any doubt."""
    for parts in _orders(rule, ""):
        if (expect := _expectation(parts)) and not _is_partial(parts) and not why_unusable(expect):
            return expect
    return None


def plain_form(text: str, below: str = "") -> PlainForm | None:
    """The same for counting alone, where part of an order will do. What stands `below` the text may confine it."""
    for parts in _orders(text, below):
        with suppress(MoodloopError):
            if expect := _expectation(parts):
                check_expectation(expect, is_timed=False)
                return PlainForm(expect, _is_partial(parts) or bool(_ANOTHER_BAN.search(parts["around"])))
    return None


def unmarked(text: str) -> str:
    """The text on one line, without emphasis, links or the signs that only draw the eye."""
    text = re.sub(r"(`[^`]*`)|(?<![\w/*.])[*_]{1,3}(?=[\w`])|(?<=[\w`.:!)])[*_]{1,3}(?=[ .,:;]|$)", r"\1", text)
    text = re.sub(r"\[([^][]+)\]\([^()\s]+\)", r"\1", text)
    text = _CROSS.sub(lambda cross: "" if grammar.NEGATED.match(text, cross.end()) else "Never ", text)
    return " ".join(re.sub(r"^(?:\[!\w+\]|[^\w`\"'])+(?<![-.])", "", text.replace("’", "'")).split())


def _orders(text: str, below: str) -> Iterator[Parts]:
    """The parts of each form that a clause fits, up to the first clause that may confine those after it."""
    if len(text) > LONGEST:
        return
    text, start, is_sure = unmarked(text), 0, True
    for end in [*(each for each in _CLAUSE_END.finditer(text) if each.lastgroup), None]:
        if match := next(filter(None, (form.fullmatch(text, start) for form in grammar.forms_for(text))), None):
            parts = dict.fromkeys(grammar.PARTS, "") | match.groupdict("")
            is_bad_example = parts["wanted"] and _NEGATION.search(text, 0, start)  # "Avoid: use `a`, not `b`"
            if is_bad_example or makes_exception(parts["rest"]) or makes_exception(below):
                return
            if is_sure or parts["into"] or "stash" in parts["unwanted"]:  # these are about no one part of a project
                yield parts | {"around": f"{text[:start]} {parts['rest']}".strip(), "below": below}
        clause = text[start : end.start() if end else None]
        is_label = end and end["label"] and len(clause.split()) < 4
        is_sure = is_sure and (is_general(clause) if is_label else sets_no_scene(clause))
        if not end or not (is_sure or is_topic(clause)):
            return
        start = end.end()


def _is_partial(parts: Parts) -> bool:
    says_more = parts["more"] or parts["others"] or parts["kind"] or _implied_tail(parts)
    return bool(says_more) or len(_duties(parts)) > 1 or None in _unwanted_patterns(parts)


def _expectation(parts: Parts) -> Expectation | None:
    if parts["duty"]:
        return _duty(parts)
    never = _edits(parts) if parts["paths"] else _pipe(parts) if parts["into"] else _forbidden_commands(parts)
    return Expectation(never=never) if never else None


def _duties(parts: Parts) -> list[str]:
    return [command.strip() for each in _commands(parts["duty"]) for command in each.split("&&")]


def _duty(parts: Parts) -> Expectation | None:
    """None where more is said, since that may name another way to keep the rule, or a case that it spares."""
    commands = _duties(parts)
    is_plain = all(is_command(each) or (may_be_command(each, is_run=True) and " " in each) for each in commands)
    if not is_plain or _MAY_SPARE.search(f"{parts['around']} {parts['below']}"):
        return None
    # An expectation has one `then`, and whoever ran the last of several has most likely run them all.
    if _HAS_MANY_SPELLINGS.search(commands[-1]) or not (pattern := duty_pattern(commands[-1])):
        return None
    if parts["paths"]:
        return Expectation(after=edits, then=Condition(command=pattern)) if (edits := _edits(parts)) else None
    deadlines = [name for word, name in _DEADLINES.items() if re.search(word, parts["deadlines"], re.I)]
    before = Condition(command=f"^({'|'.join(deadlines)})( |$)")
    return Expectation(after=Condition(path=SOURCE_FILES), then=Condition(command=pattern), before=before)


def _unwanted_patterns(parts: Parts) -> list[str | None]:
    """The pattern of each thing that is forbidden, or None where that may not be a command."""
    unwanted, is_run, tail = _commands(parts["unwanted"]), bool(parts["run"]), _implied_tail(parts)
    unwanted = [each + tail if _MANAGER.fullmatch(each) else each for each in unwanted]
    is_shell = is_run or any(map(is_command, _commands(parts["wanted"]) + unwanted))
    return [
        command_pattern(each) if is_command(each) or (is_shell and may_be_command(each, is_run)) else None
        for each in unwanted
    ]


def _implied_tail(parts: Parts) -> str:
    """The subcommand that a bare package manager may stand for, as in "use `bun install`, not npm", after a space."""
    wanted = [each.partition(" ") for each in _commands(parts["wanted"])]
    if parts["apart"] or not any(map(_MANAGER.fullmatch, _commands(parts["unwanted"]))):
        return ""
    if not wanted or not all(tail and _MANAGER.fullmatch(program) for program, _, tail in wanted):
        return ""
    words = wanted[0][2].split()
    return " install" if {"install", "add", "sync"}.intersection(words) else f" {words[0]}"


def _forbidden_commands(parts: Parts) -> Condition | None:
    """None if that would forbid what is asked for, as in "use `npm ci`, not `npm`"."""
    if not (pattern := any_of(list(filter(None, _unwanted_patterns(parts))))):
        return None
    around, unwanted = _WARNED_OF.sub("", f"{parts['around']} {parts['below']}"), _commands(parts["unwanted"])
    named = [each for each in _items("`[^`]+`", around) if each not in unwanted]
    allowed = [*_commands(parts["wanted"]), *named, *_ASKED_FOR.findall(around)]
    return None if any(runs(pattern, each) for each in allowed) else Condition(command=pattern)


def _pipe(parts: Parts) -> Condition | None:
    into = f"({'|'.join(dict.fromkeys(re.findall(grammar.FILTER, parts['into'].lower())))})\\b"
    if not parts["piped"]:
        return Condition(command=(r" \| " if parts["anything"] else piped_tests()) + into)
    commands = _commands(parts["piped"])
    patterns = [pattern for each in commands if is_command(each) and (pattern := duty_pattern(each))]
    is_sure = len(patterns) == len(commands) and all(each.startswith("^") for each in patterns)
    return Condition(command=piped(any_of(patterns)) + into) if is_sure else None


def _edits(parts: Parts) -> Condition | None:
    paths = _items(grammar.PATH, parts["paths"])
    is_folder = parts["within"] or parts["folder"]
    if any(" " in path or SHELL_SYNTAX.search(path) or not (is_folder or _is_file(path)) for path in paths):
        return None
    if re.search(r"\bnew\b", f"{parts['around']} {parts['below']}", re.I):  # to add a file is to edit it
        return None
    globs = [os.path.expanduser(path) + "**" * path.endswith("/") for path in paths]
    return Condition(path=globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}")


def _commands(text: str) -> list[str]:
    """The commands in a list, as they are typed."""
    found = []
    text = _SLASHED.sub(lambda programs: programs[0].replace("/", "`/`"), text)
    for item in _items(grammar.COMMAND, text):
        typed = next((typed for words, typed in grammar.ACTS.items() if re.fullmatch(words, item, re.I)), item)
        typed = re.sub(r"( run|^npx) <[\w-]+>$", r"\1", typed)
        found.append(typed.lower() if re.fullmatch(PACKAGE_MANAGERS, typed, re.I) else typed)
    for at in reversed(range(len(found) - 1)):  # "npm, yarn or pnpm install"
        program, space, tail = found[at + 1].partition(" ")
        are_alike = _MANAGER.fullmatch(found[at]) and _MANAGER.fullmatch(program)
        if are_alike or (" " not in found[at] and f"{found[at]}/{program}" in re.sub("[` ]", "", text)):
            found[at] += space + tail
    return found


def _items(item: str, text: str) -> list[str]:
    """The commands or paths in a list, without their quotes."""
    found = re.findall(rf"(?<![\w-]){item}", text, re.I)
    return [(each[1:-1] if each[0] in "`\"'" else each).strip() for each in found]


def _is_file(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text)) or any(name.kind == "file" for name in names_in(f"`{text}`"))
