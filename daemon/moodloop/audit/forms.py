"""The test of an instruction that is in a plain form, in the light of the headings and lines around it."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from moodloop.audit.exceptions import with_exceptions
from moodloop.audit.folders import anchored, names_a_folder
from moodloop.audit.results import LineTest
from moodloop.hosts import HOSTS
from moodloop.sense.instruction_lines import InstructionLine, title_of
from moodloop.sense.instructions.command_patterns import PACKAGE_MANAGERS
from moodloop.sense.instructions.conditions import OCCASION, PART, is_general, is_topic, sets_no_scene
from moodloop.sense.instructions.form_grammar import BEFORE, NEGATED
from moodloop.sense.instructions.plain_forms import LONGEST, SOURCE_FILES, PlainForm, plain_form, unmarked
from moodloop.store.expectations import Condition, Expectation
from moodloop_hook.globs import alternatives

_HOSTS = {word.lower(): host.name for host in HOSTS.values() for word in (host.title, host.name, host.program)}
_HOST = re.compile(
    rf"(?<![\w./-])({'|'.join(sorted(_HOSTS, key=len, reverse=True))})(?: cli)?(?:-specific|-only)?(?![\w/-]|\.\w)",
    re.I,
)
_FOLDER = re.compile(r"(?<![\w./~*-])`?(?:\./)?((?:\w[\w.-]*/)+)(?:\*\*)?`?(?![\w*])|`(\w[\w./-]*)`")
_WITHIN = re.compile(r"\b(?:when|if|while|inside|under|within|folder|directory|sessions?)\b", re.I)
_LABEL = re.compile(r"(?P<limit>[^,:]{1,80}?)(?:[,:]| [-–—]+|(?= (?:must|should) )) (?P<order>.+)")
_AFTERTHOUGHT = re.compile(
    r"(?P<order>.+?),? (?P<limit>(?:(?:when|while) \w+ )?(?:in|inside|under|within) .+?|\(.+?\))(?P<rest>\.?$|[.;:] .+)"
)
_FORBIDS = re.compile(
    r"(?:(?:what|things) )?(?:(?:you|to) )?(?:(?:must|should) )?(?:strictly )?"
    r"(?:never|don'?ts?|do not|not|avoid|forbidden|prohibited|banned)(?: to)?(?: do)?"
    r"(?P<verb> (?:run|use|edit|modify|touch))?(?: any of)?(?: (?:the following|these|this))?"
    r"(?: (?:git |shell )?(?:commands|actions|operations|things))?[:!.]?",
    re.I,
)
_FIRM_BAN = re.compile(r"(?:never|do not|don't) ", re.I)
_MISTAKES = re.compile(r"(?:common |known |past )?(?:mistakes|anti-?patterns)(?: to avoid)?:?", re.I)
_DEADLINE = re.compile(rf"(?:always run )?(?P<deadline>{BEFORE})(?:,? (?:always )?run)?:?", re.I)
_TAKES_BACK = re.compile(r"\W*(?:(?:the )?(?:one|only|sole) )?(?:except|unless|however|but\b)", re.I)
_SCOPE_NOTE = re.compile(
    r"\b(?:th(?:is|ese) (?:section|rules)|the following|below)\b.*\b(?:appl(?:y|ies)|only)\b", re.I
)
_KIND_OF_CODE = re.compile(r"\b(?:test|script|build|install|setup)", re.I)
_TAKES_ITS_TOPIC = re.compile(
    r"^\^?\(? ?(?:curl|wget|rm|sed|awk|grep|find|cat|echo|sleep|sudo|python3?|node|--(?!no-verify))"
    r"|git (?:add|commit|push)(?!\( \.\*| \\\.)"
)
_RUN_BY_AGENTS = re.compile(rf"test|jest|tail|head|git|no-verify|{PACKAGE_MANAGERS}")


class _Limit(NamedTuple):
    hosts: frozenset[str] = frozenset()
    folder: str = ""


def plain_tests(lines: Sequence[InstructionLine], project: str | Path) -> dict[InstructionLine, LineTest]:
    """The test of each line that has one, less what other lines allow in some folder or on some occasion."""
    return with_exceptions({line: test for line in lines if (test := plain_test(line, project))}, lines)


def plain_test(line: InstructionLine, project: str | Path) -> LineTest | None:
    """How the line is counted, with the limits that its words and its context give, or None if there is any doubt."""
    if line.is_code or any(len(each) > LONGEST for each in (line.text, *line.context)):
        return None
    base = Path(project, line.source.folder)
    context = [unmarked(each) for each in line.context]
    text, context = _completed(unmarked(line.text), context)
    text, own = _without_limits(text, base)
    if not (plain_form(text) or _AFTERTHOUGHT.fullmatch(text)):  # most lines, so before the slower work
        return None
    below = _below(line)
    form, last = (found, _Limit()) if (found := plain_form(text, below)) else _with_afterthought(text, below, base)
    around = [_limit_of_context(each, line, base) for each in context]
    if not form or _has_scope_note(line) or _may_be_about_code(form, text, context):
        return None
    if not all(limit or _is_only_topic(words, form, line, base) for words, limit in zip(context, around, strict=True)):
        return None
    limits = [each for each in (*around, *own, last) if each]
    named = [each.hosts for each in limits if each.hosts]
    hosts = frozenset.intersection(*named) if named else frozenset()
    folders = sorted((_inside(line.source.folder, each.folder) for each in limits if each.folder), key=len)
    folder = folders[-1] if folders else ""
    if (named and not hosts) or not all(f"{folder}/".startswith(f"{each}/") for each in folders):
        return None
    expect = _placed(form.expect, folder or line.source.folder, base)
    return LineTest(expect, hosts, folder, form.is_partial) if expect else None


def _completed(text: str, context: list[str]) -> tuple[str, list[str]]:
    """The line as a whole order, where "Never run:" or "Before committing" begins it, and the rest of its context."""
    *outer, last = context or [""]
    if deadline := _DEADLINE.fullmatch(last):
        return f"{deadline['deadline']}, {'run ' * text.startswith('`')}{text}", outer
    if _FIRM_BAN.match(text):  # under "Common mistakes" it is the cure, and not the mistake
        context = [each for each in context if not _MISTAKES.fullmatch(each)]
    if not (NEGATED.match(text) or re.match(r"(?i)always |.*\bnever\b", text)):
        if forbids := _FORBIDS.fullmatch(last):
            text = f"Never{forbids['verb'] or ''} {text}"
        elif any(map(_FORBIDS.fullmatch, outer)):
            text = ""  # it may be what to avoid, or what to do instead
    return text, [each for each in context if not _FORBIDS.fullmatch(each)]


def _without_limits(text: str, base: Path) -> tuple[str, list[_Limit]]:
    """The order behind such words as "In `web/`,", and the limits that they set."""
    limits: list[_Limit] = []
    rest = text
    while (label := _LABEL.fullmatch(rest)) and not NEGATED.match(rest) and (limit := _limit(label["limit"], base)):
        rest = label["order"]
        if any(limit):
            text, limits = rest, [*limits, limit]
    return text, limits


def _with_afterthought(text: str, below: str, base: Path) -> tuple[PlainForm | None, _Limit]:
    """The form of an order that ends in its limit: "Never use npm in `web/`."."""
    found = _AFTERTHOUGHT.fullmatch(text)
    if not (found and plain_form(found["order"]) and (limit := _limit(found["limit"], base)) and any(limit)):
        return None, _Limit()
    return plain_form(found["order"] + found["rest"], below), limit


def _limit(label: str, base: Path) -> _Limit | None:
    """The hosts and the folder that a label or heading names, or None if it sets any other condition."""
    hosts = _hosts_in(label)
    folders = [each for each in _FOLDER.finditer(label) if each[1] or _is_folder(each[2], label, base)]
    if not (hosts or folders):
        return _Limit() if is_general(label) else None
    rest = _HOST.sub("", label.replace(folders[0][0], "") if folders else label)
    is_named = re.fullmatch(r"[\w ]+ ?(?:\(\)|[-–—:] )|(?: [-–—]|:) [\w ]+| \([\w ]+\)", rest) and not hosts
    is_plain = is_general(_WITHIN.sub("", rest)) or (is_named and not OCCASION.search(rest))
    if len(folders) > 1 or not is_plain or re.search(r"\b(?:not|never|no|other|don't)\b", rest, re.I):
        return None
    return _Limit(hosts, (folders[0][1] or folders[0][2]).rstrip("/") if folders else "")


def _hosts_in(words: str) -> frozenset[str]:
    return frozenset(_HOSTS[name.lower()] for name in _HOST.findall(words))


def _is_folder(name: str, label: str, base: Path) -> bool:
    return bool(re.search(r"` (?:folder|directory)\b", label)) or posixpath.isdir(base / name)


def _limit_of_context(words: str, line: InstructionLine, base: Path) -> _Limit | None:
    if limit := _limit(words, base):
        return limit
    subject = re.fullmatch(r"([\w ]+?)(?:, \w+)*,? (?:and|&) \w+(?: \w+)?", words)  # "Git and releases"
    if subject and is_general(subject[1]) and not _HOST.search(words):
        return _Limit()
    is_title = words == unmarked(title_of(line.source))  # mostly the name of the project, or of the file's own folder
    if (_HOST.search(words) and not is_title) or OCCASION.search(words):
        return None
    if is_title:
        return _Limit(_hosts_in(words)) if line.source.folder or line.source.paths or not PART.search(words) else None
    return _Limit() if words.endswith(".") and all(map(sets_no_scene, words.split(". "))) else None


def _is_only_topic(words: str, form: PlainForm, line: InstructionLine, base: Path) -> bool:
    """Whether a heading that is not known to be general leaves this order unconfined.

    Under "Database", "run `make schema` before you commit" and "never commit" are for work on that, and "no `curl`"
    may be for its code.
    """
    banned = form.expect.never.command if form.expect.never else None
    if form.expect.before or (banned and _TAKES_ITS_TOPIC.search(banned)) or _HOST.search(words) or "`" in words:
        return False
    return is_topic(words) and not names_a_folder(words, line.source.text, base)


def _below(line: InstructionLine) -> str:
    """The line's sub-items or section, and whatever comes next if that begins as an exception does."""
    rows = line.source.text.split("\n")
    own, found = rows[line.number - 1], []
    for row in filter(str.strip, rows[line.last :]):
        is_child = not row.startswith("#") if own.startswith("#") else _indent(row) > _indent(own)
        if is_child or _TAKES_BACK.match(row):
            found.append(row.strip().lstrip("-*+ "))
        if not is_child:
            break
    return ". ".join([*found, *line.code.splitlines()])


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _may_be_about_code(form: PlainForm, text: str, context: list[str]) -> bool:
    """Whether it is such a ban as "no `curl`" under "Tests", which may be on what the tests do."""
    banned = form.expect.never.command if form.expect.never else None
    subjects = [*context[-1:], *re.findall(r"^([\w ]+): ", text)]
    return bool(banned and any(map(_KIND_OF_CODE.search, subjects)) and not _RUN_BY_AGENTS.search(banned))


def _has_scope_note(line: InstructionLine) -> bool:
    """Whether its section says of itself that it holds only in some case."""
    section = "\n".join(line.source.text.split("\n")[: line.number - 1]).rpartition("\n#")[2]
    return any(_SCOPE_NOTE.search(row[:300]) and not sets_no_scene(row) for row in section.split("\n")[:4])


def _inside(folder: str, path: str) -> str:
    """The path from the project's top, of one that a file in the folder names."""
    return path if f"{path}/".startswith(f"{folder}/") else posixpath.join(folder, path)


def _placed(expect: Expectation, folder: str, base: Path) -> Expectation | None:
    """The expectation with its paths taken from the folder, or None if one leads out of it."""
    placed = {}
    for name, part in expect:
        if part and part.path and ".." in part.path.split("/"):
            return None
        if part and part.path and part.path != SOURCE_FILES:
            globs = alternatives(part.path)[::-1]
            if folder:
                globs = [_inside(folder, each.removeprefix("./") if "/" in each else f"**/{each}") for each in globs]
            else:
                globs = [anchored(each, base) for each in globs]
            placed[name] = Condition(path=globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}")
    return expect.model_copy(update=placed)
