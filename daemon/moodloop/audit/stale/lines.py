"""Which lines name a file, a script or a target that the project does not have.

A name may be anywhere in the repository. Ignored and built files, placeholders, examples, and what a line says to
create or avoid are passed over. Nothing is stale if the folder is gone, or is plainly not the repository that the file
describes.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from moodloop.audit.results import Staleness
from moodloop.audit.stale.mentions import ANY_FILE, SOURCE_FILE, Mention, mentions, without_names
from moodloop.audit.stale.tasks import Tasks
from moodloop.audit.stale.tree import BUILT, Tree
from moodloop.errors import MoodloopError
from moodloop.sense.instruction_files import MAIN_FILES, InstructionFile
from moodloop.sense.instruction_lines import InstructionLine

Verdicts = dict[InstructionLine, dict[Mention, bool | None]]  # whether each is there; None if that cannot be told

_USUAL_FOLDER = re.compile(
    r"(?:src|lib|docs?|scripts|tests?|packages|apps|crates|internal|cmd|pkg|config|tools|\.github)/"
)
_SOURCE_FOLDER = re.compile(r"(?:src|scripts|tests|packages|apps|crates|internal|cmd|pkg)/|.*/.*/")
# Made by each person, by a tool, or when it is first needed.
_MADE_LATER = re.compile(
    r"[./_-]local\.|(?:^|/)\.env|secret|credential|\.(?:gen|generated|min|pb|d)\.|_pb2"
    r"|(?:^|/)(?:plans|reports|notes|scratch|uploads|downloads|screenshots|worktrees|results|outputs?|data)$"
)
_POINTS = re.compile(r"(?:^|\b(?:see|read|in|at|under|edit|run|check|follow|consult|refer to|is|with)|:) ?$", re.I)
_NO_FILE = re.compile(r"[._]|[A-Z]\w*\.js$|(?:node|next|vue|three|d3)\.js$")  # an ending, or a product
_PROSE = re.compile(r"(?:^|/)(?:\.|LICEN[CS]E|COPYING|licenses/)|\.(?:md[cx]?|txt)$")

# A line that only points at the thing, or says to run it.
_ONLY_POINTS = re.compile(
    r"""(?: (?:for\ [\w\ -]+,\ )? (?:always\ |please\ |also\ )?
            (?:see|read|run|use|check|follow|consult|refer\ to|look\ (?:at|in)) (?:\ [\w-]+){0,4}?
          | [\w-]+ (?:\ [\w-]+){0,3}? \ (?:with|using|via|by\ running)
          | [\w\ '-]+ \ (?:is|are|lives?) (?:\ (?:defined|documented|described|located|kept|found|listed))?
            (?:\ (?:in|at|under))?
          | (?:[\w/-]+\ ){0,3} [\w/-]+\ ?[:|]
          | (?:never|do\ not|don't)\ (?:edit|modify|touch|change)
        )? [\ |]* \0 [^\0]*""",
    re.X | re.I,
)
_SAYS_MORE = re.compile(r"[;(]|[.!?] |, (?:and|but|then|so)\b|\b(?:never|not|no|must|should|only|instead|always)\b|n't")
_MOST_WORDS = 20


def stale_lines(
    lines: Sequence[InstructionLine], project: str | Path
) -> tuple[dict[InstructionLine, Staleness], list[str]]:
    """The stale lines, and notes on what was not checked."""
    named = {line: found for line in lines if (found := mentions(line))}
    stale = {
        line: Staleness(f"It imports `{mention.name}`, which is not there.", may_go=line.text == f"@{mention.name}")
        for line, found in named.items()
        for mention in found
        if line.source.is_own
        and mention.name.startswith("~/")
        and not os.path.lexists(os.path.expanduser(mention.name))
    }
    if not (named := {line: found for line, found in named.items() if not line.source.is_own}):
        return stale, []
    folder = Path(os.path.realpath(project))
    try:
        if not (os.path.isabs(project) or os.path.isdir(project)) or not os.path.isdir(folder):
            raise MoodloopError("the project's folder is not there")
        tree = Tree(folder)
        inside = f"{folder.relative_to(tree.root)}/".removeprefix("./")
        audited = {line.source.path for line in lines}
        own = [name.removeprefix(inside) for name in tree.files if name.startswith(inside)]
        if all(folder / name in audited or name.startswith(".") or name in MAIN_FILES for name in own):
            raise MoodloopError("the project's folder has nothing but instruction files")
        verdicts = _verdicts(named, tree, inside)
    except MoodloopError as error:
        return stale, [f"Names of files and scripts were not checked: {error}."]
    files: dict[InstructionFile, Verdicts] = defaultdict(dict)
    for line, of_line in verdicts.items():
        files[line.source][line] = of_line
    notes, code_files = [], sum(not (_PROSE.search(name) or BUILT.search(name)) for name in own)
    for file, of_file in files.items():
        if _is_about_another(of_file, code_files, is_inside=file.path.is_relative_to(folder)):
            notes.append(f"Names in {file.name} were not checked: it seems to describe another project than this one.")
        else:
            stale |= {line: _staleness(line, found, tree) for line, found in of_file.items() if False in found.values()}
    return stale, notes


def _verdicts(named: dict[InstructionLine, list[Mention]], tree: Tree, inside: str) -> Verdicts:
    tasks, verdicts = Tasks(tree), Verdicts()
    packages = [name.removesuffix(".gitignore") for name in tree.files if name.endswith("/.gitignore")]
    packages = [each for each in packages if not re.search(r"^\*$", tree.text(f"{each}.gitignore") or "", re.M)]
    missing: dict[tuple[InstructionLine, Mention], list[str]] = {}
    for line, found in named.items():
        verdicts[line] = {}
        bases = [inside, os.path.join(inside, line.source.folder), ""]
        if line.source.path.is_relative_to(tree.root):
            bases.insert(0, str(line.source.path.parent.relative_to(tree.root)))
        for mention in found:
            if mention.kind == "task":
                verdicts[line][mention] = tasks.has(mention.runner, mention.name)
                continue
            verdicts[line][mention] = _has_path(mention, bases, tree)
            if verdicts[line][mention] is False:
                places = _places(mention.name, [*bases, *packages[:50]])
                missing[line, mention] = [
                    place + end for place in places for end in ("", "/") if not tree.is_unseen(place)
                ]
    ignored = tree.ignored(sorted({place for places in missing.values() for place in places}))
    for (line, mention), places in missing.items():
        if ignored.intersection(places):
            verdicts[line][mention] = None
    return verdicts


def _places(name: str, bases: list[str]) -> list[str]:
    """Where the name leads from each folder, unless that is out of the repository."""
    places = (os.path.normpath(os.path.join(base, name.lstrip("/"))) for base in bases)
    return [place for place in dict.fromkeys(places) if place != ".." and not place.startswith("../")]


def _has_path(mention: Mention, bases: list[str], tree: Tree) -> bool | None:
    places = _places(mention.name, bases)
    name = re.sub(r"^(?:\.{0,2}/)+", "", mention.name).rstrip("/")
    if not name.strip("./") or name.startswith("~") or not _places(mention.name, bases[:1]):
        return None
    if any(os.path.lexists(tree.root / place) for place in places) or tree.ending_in(name):
        return True
    first, _, rest = name.partition("/")
    if BUILT.search(name) or _MADE_LATER.search(name) or any(map(tree.is_unseen, places)):
        return None
    if any(os.path.lexists(tree.root / module / name) for module in tree.submodules):
        return True
    if first == tree.root.name and rest and tree.ending_in(rest):
        return True
    if mention.kind != "path":
        return False if not mention.name.startswith("/") or name.endswith(".md") else None
    is_file, is_folder = bool(ANY_FILE.fullmatch(name)), mention.name.endswith("/")
    if not (is_file or is_folder) and ("." in name or not _SOURCE_FOLDER.match(name)):
        return None  # it may be a branch, a package, a route or a symbol
    if rest and any(os.path.isdir(tree.root / each) for each in (*_places(first, bases), *tree.ending_in(first))):
        return None if first.startswith(".") and tree.is_in_code(name) else False
    return False if _is_meant_for(tree, name, mention) else None


def _is_meant_for(tree: Tree, name: str, mention: Mention) -> bool:
    """Whether a path that begins in none of the project's folders is still the project's, and no program makes it."""
    if tree.submodules or tree.is_in_code(name):
        return False
    if _USUAL_FOLDER.match(name):
        return True
    first, _, rest = name.partition("/")
    if mention.is_plain or not _POINTS.search(mention.before):
        return False
    if rest:
        is_whole = mention.name.endswith("/") or bool(ANY_FILE.fullmatch(name))
        return is_whole and "." not in first and not tree.is_in_code(first)
    is_labelled = mention.before.endswith(": ")  # "Tests: `cart.test.ts`" shows how they are named
    return not (is_labelled or _NO_FILE.match(name)) and (
        mention.name.endswith("/") or name.endswith(".md") or bool(SOURCE_FILE.fullmatch(name))
    )


def _is_about_another(verdicts: Verdicts, code_files: int, *, is_inside: bool) -> bool:
    """Whether a file misses so much that the project is the wrong one, or a mere shell."""
    known = {(mention.runner, mention.name): there for found in verdicts.values() for mention, there in found.items()}
    missing = sum(there is False for there in known.values())
    # Any project may have a `src/` and a script named `test`.
    telling = sum(bool(there and re.match(r"(?:\./)?\w.*/.", name)) for (_, name), there in known.items())
    unfound = missing if telling else sum(not there for there in known.values())  # with those that cannot be told
    return missing > 0 and unfound > max(5 if code_files else 3, 5 * telling, 10 * code_files * is_inside)


def _staleness(line: InstructionLine, verdicts: dict[Mention, bool | None], tree: Tree) -> Staleness:
    missing = {mention.name: mention for mention, there in verdicts.items() if there is False}
    sentences, has_moved = [], False
    for name, mention in missing.items():
        if mention.kind == "task":
            noun = {"make": "make target", "just": "just recipe"}.get(mention.runner, "package script")
            sentences.append(f"There is no {noun} `{name}`.")
            continue
        sentences.append(f"`{name}` is not there.")
        if len(others := tree.ending_in(os.path.basename(name.rstrip("/")))) == 1:
            sentences.append(f"There is a `{others[0]}`.")
            has_moved = True
    may_go = len(verdicts) == 1 and not (has_moved or line.has_children or line.code) and _only_points(line.text)
    return Staleness(" ".join(sentences), may_go)


def _only_points(text: str) -> bool:
    words = without_names(text).strip("| ")
    if len(words.split()) > _MOST_WORDS or not _ONLY_POINTS.fullmatch(words):
        return False
    return not _SAYS_MORE.search(words.partition("\0")[2].casefold())
