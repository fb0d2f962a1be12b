"""What an order asks for: a command, a line of code, an edit of a file, or that a check be left out.

To share a word with a rule is not enough. The word must be the order's verb or the whole of its object, as it is in
"open a PR" and is not in "open the PR page".
"""

from moodloop_hook.expectations.clauses import Clause, Word
from moodloop_hook.expectations.spellings import plain_words
from moodloop_hook.globs import alternatives, matches_path
from moodloop_hook.quick_json import Object

# Kinds of word. An act names its command without the program: "stash it" is `git stash`.
_ACTS = frozenset({"act", "commit", "push", "stash", "create", "dev"})
_CHECKS = frozenset({"tests", "lint", "types", "build", "checks"})
_ENDINGS = frozenset({"link", "place", "means", "lead", "allowed"})  # of a phrase
_HARMLESS = frozenset({"--dry-run", "--help", "-h", "--abort", "--continue", "list", "show", "pop", "apply"})


def required_words(pattern: str) -> set[str]:
    """What a rule on how to do a thing asks for: "draft", for `^gh pr create(?!.*--draft)`."""
    required = set()
    for rest in pattern.split("(?!")[1:]:
        end = next((at for at in range(len(rest)) if rest.count(")", 0, at + 1) > rest.count("(", 0, at + 1)), None)
        words = set(plain_words(rest[:end].lower())) - _HARMLESS
        required |= {word.lstrip("-") for word in words if word.startswith("-") or "*" in rest[:end]}
    return required - {""}


def commands(order: Clause, pattern: str, *, only_spelt_out: bool) -> list[str]:
    """The commands that it may be asking for, where they share a word with the pattern."""
    words, plain = order.words, plain_words(pattern)
    texts = [word.text.removeprefix("/") for word in words]
    # A word of the pattern may be only the start of a name, as in np[mx].
    starts = tuple(word[:3].lower() for word in plain if len(word) > 1)
    found = [" ".join(texts[at:]) for at in _command_places(order) if texts[at].startswith(starts)]
    if not only_spelt_out and (acts := [words[at] for at in _act_places(order)]):
        # In the pattern's own order and spelling, "force push it" is `git push --force`.
        named = {name for act in acts for name in (act.text.removeprefix("/"), *act.kinds & _ACTS)}
        parts = {*texts, *"-".join(texts).split("-")}
        said = named | {part for part in parts if len(part) > 1}  # the "a" of "make a commit" is no `-a`
        program = plain[:2] if plain[1:2] == ["pr"] else plain[:1]
        rest = [word for word in plain if word not in program and (word in said or word.lstrip("-") in said)]
        if chosen := [word for word in rest if word.lstrip("-") in named]:
            heads: list[list[str]] = [program, [*program, "run"], []]
            found += [" ".join([*head, one]) for head in heads for one in (" ".join(rest), *chosen)]
        found += named.intersection(plain)
    return [command + ending for command in found for ending in (" ", "")]


def _command_places(order: Clause) -> list[int]:
    """Where a command may be spelt out: at the start, after "run", or as the tool in "build it with npm"."""
    words = order.words
    if "allowed" in order.kinds:
        return list(range(len(words)))
    tools = [at + 1 for at, word in enumerate(words[:-1]) if "means" in word.kinds]
    if order.first & {"edit", "fix", "make"}:  # "fix it with sed", but not "fix the problem with npm"
        tools = [] if "removal" in order.first else [at for at in tools if at <= 3]
    places = [at for at in tools if not _is_prose(words[at:])]
    if "run" in order.first:
        at = _past_glue(words, 1)
        return places + [at] * (at < len(words) and (at == 1 or not _is_prose(words[at:])))
    if "remark" in order.kinds:
        return []
    if "everyday" in order.first:  # "make test" and "find src -name x", but not "make it faster"
        is_short = len(words) == 2 or any(map(_is_argument, words[1:3]))
        is_command = is_short and not words[1].kinds & {"glue", "work"}
    else:
        is_command = order.has_lead or not (order.may_be_pasted or _is_prose(words))
    return places + [0] * is_command


def _is_prose(words: list[Word]) -> bool:
    """Whether what begins as a command goes on as a sentence about it: "git stash ate my work"."""
    return any(
        not (word.kinds or _is_argument(word) or _ends(words, at + 1))
        and (word.text.endswith(("s", "ed")) or not word.text.isascii() or "glue" in words[at + 1].kinds)
        for at, word in enumerate(words[2:4], 2)
    )


def _act_places(order: Clause) -> list[int]:
    """Where an act is ordered: as the verb in "push the fix", or as the object in "make a commit"."""
    words = order.words
    if "allowed" in order.kinds:
        return [at for at, word in enumerate(words) if word.kinds & _ACTS]
    at = _past_glue(words, 0)
    if at < len(words) and words[at].kinds & _ACTS and "glue" not in order.first:
        things = _phrase(words, at + 1)
        if "remark" in order.kinds and not (things and things[0].kinds & {"glue", "subject"}):
            return []  # "push to main is failing", but not "commit it as it is"
        if things and words[at].text == "push" and "create" in things[-1].kinds:  # "push a new PR"
            return [at, at + len(things)]
        is_work = not things or things[-1].kinds & {"work", "manner"} or _is_argument(things[-1])
        return [at] if is_work or "everyday" not in words[at].kinds else []
    if not order.first & {"run", "make"}:
        return []
    start = _past_glue(words, 1)
    places = range(start, start + len(_phrase(words, start)[:2]))  # with room for "a draft PR"
    return [at for at in places if words[at].kinds & _ACTS and (_ends(words, at + 1) or "glue" in words[at + 1].kinds)]


def lines(order: Clause, pattern: str) -> list[str]:
    """The lines of code that it may be asking for: its object, and any word that is written as code."""
    if "removal" in order.kinds or not (order.first & {"run", "edit"} or "allowed" in order.kinds):
        return []
    words = [word for word in _until("source", order.words) if "code" not in word.kinds]
    plain = [word for word in plain_words(pattern.lower()) if len(word) > 1]
    found = [word.text for word in words if _is_argument(word) and any(part in word.text for part in plain)]
    start = _past_glue(words, 0 if "allowed" in order.kinds else 1)
    for at in range(len(words)):
        for size in (2, 1) if at == start else (2,):  # two of its words in a row are no accident
            texts = [word.text for word in words[at : at + size]]
            if len(texts) == size and set(texts) <= set(plain) and _ends(words, at + size):
                found += [" ".join(texts), ": ".join(texts)]
    return [f"{mark}{text}(" for text in found for mark in ("", ".", ": ", "# ", "// ")]


def is_edit(order: Clause) -> bool:
    """Its verb comes first, after the file, or wherever its language has it."""
    verbs = order.words if "allowed" in order.kinds else order.words[: 1 + _is_path(order.words[0])]
    return any(word.kinds & {"edit", "fix"} for word in verbs)


def names_file(order: Clause, glob: str) -> bool:
    """Whether it is an order to edit such a file, or stands beside one and only names the file."""
    words = [word for word in _until("source", order.words) if word.kinds & _ENDINGS or "glue" not in word.kinds]
    if not (is_edit(order) or sum(not word.kinds & _ENDINGS for word in words) == 1):
        return False
    names = [name for one in alternatives(glob) for name in [part for part in one.split("/") if "*" not in part][-1:]]
    # "Add .env to .gitignore" edits only the second.
    placed = [word for at, word in enumerate(words[1:]) if "place" in words[at].kinds]
    files = list(filter(_is_path, placed))
    if not files or "removal" in order.first:
        files += filter(_is_path, words if "allowed" in order.kinds else _phrase(words, 0)[:4])
    paths = (file.text.lstrip("@").partition(":")[0].partition("#")[0] for file in files)
    if any(path in names or matches_path(glob, path) for path in paths):
        return True
    # "Update the migration" is about migrations/**, but "fix the tests" is not about tests/**.
    things = _phrase(order.words, _past_glue(order.words, 1)) if "edit" in order.first and not files else []
    things = _until("glue", things)
    return 0 < len(things) <= 2 and _stem(things[-1].text) in map(_stem, names)


def lets_off(clause: Clause, then: Object, wording: Object) -> bool:
    """Whether it says to leave the `then` out: "skip the linter", "tests aren't needed"."""
    if clause.is_remark or not clause.kinds & {"skip", "needless"}:
        return False
    filler = {"glue", "run", "launcher", *(("edit", "make") if "path" in then else ("means",))}
    is_about = {word: _is_about(word, then, wording) for word in clause.words}
    words = [word for word in is_about if is_about[word] or "skip" in word.kinds or not word.kinds & filler]
    if any(is_about[words[at]] for at, word in enumerate(words[1:]) if "needless" in word.kinds):
        return True
    # "Skip the slow tests" may have a word between, but "don't break the tests" may not.
    reach = 2 if "negation" in clause.first or any(word.kinds for word in words[1:2]) else 3
    at = next((at for at, word in enumerate(words[1:reach], 1) if is_about[word]), 0)
    if not at or "skip" not in clause.first or "remark" in clause.kinds:
        return False
    # "Skip validation for admins" and "don't test private methods" are about the task.
    rest = _until("lead", words[at + 1 :])
    return "run" in clause.kinds or all(word.kinds or is_about[word] or _is_argument(word) for word in rest)


def _is_about(word: Word, then: Object, wording: Object) -> bool:
    names = plain_words(" ".join(then.values()).lower())
    if len(word.text) > 2 and "launcher" not in word.kinds and any(_stem(name) == _stem(word.text) for name in names):
        return True
    if "path" in then:
        return matches_path(then["path"].lower(), word.text.lstrip("@")) and "." in word.text
    # A task called `verify` or `check` may hold any check, and "skip the checks" covers any task.
    wanted = {kind for kind in _CHECKS if set(wording.get(kind, "").split("|")).intersection(names)}
    said = word.kinds & _CHECKS if word.text != "check" else set()  # mostly a verb
    return bool(wanted & said or (wanted and said and "checks" in wanted | said))


def _until(kind: str, words: list[Word]) -> list[Word]:
    return words[: next((at for at, word in enumerate(words) if kind in word.kinds), None)]


def _past_glue(words: list[Word], at: int) -> int:
    while at < len(words) and words[at].kinds & {"glue", "manner", "lead"}:
        at += 1
    return at


def _phrase(words: list[Word], start: int) -> list[Word]:
    """The words from there to the next preposition or the like. In English the last is what they are about."""
    return words[start : next(at for at in range(start, max(start, len(words)) + 1) if _ends(words, at))]


def _ends(words: list[Word], at: int) -> bool:
    return at >= len(words) or bool(words[at].kinds & _ENDINGS)


def _is_argument(word: Word) -> bool:
    """Whether it is written as no word of prose is: a flag, a path, a version."""
    return not word.kinds and not word.text.isalpha()


def _is_path(word: Word) -> bool:
    return "/" in word.text or "." in word.text


def _stem(word: str) -> str:
    return word.rpartition("/")[2].lstrip(".").partition(".")[0].removesuffix("ing").removesuffix("s")
