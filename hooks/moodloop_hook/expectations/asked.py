"""Whether the person asked for what an expectation forbids, or let the agent off what it calls for."""

from moodloop_hook.expectations.clauses import Clause, Word, clauses_of
from moodloop_hook.globs import alternatives, matches_path
from moodloop_hook.quick_json import Object

LONGEST_OFFER = 300  # characters

# These name their command without its program: "stash it" is `git stash`, but "install it" is not `npm install`.
# The wording has a kind of word for each of the first, with its translations and the requests that need it.
_ACTS = frozenset({"commit", "push", "stash", "merge", "create", "amend", "rebase", "tag", "pull", "revert", "publish"})
_ACTS |= {"cherry-pick", "deploy", "release", "--hard", "--amend", "--no-verify"}
_CHECKS = frozenset({"tests", "lint", "types", "build"})  # kinds of word
_LONGEST_ORDER = 30  # words
_MOST_ORDERS = 20  # from each end of a message
_MOST_SEARCHES = 60  # for one expectation

_read: dict[tuple[str, str], list[Clause]] = {}  # the last message, since it is asked about for each expectation


def is_waived(expect: Object, said: str, wording: Object) -> bool:
    """Whether a message lifts the expectation for its turn. `wording` is from the library's `waiver_wording`."""
    return _lifts(expect, _clauses(said, wording), wording)


def is_offered(expect: Object, reply: str, wording: Object) -> bool:
    """Whether the agent's reply ends in a question that lifts it, if the person then `agrees`: "Shall I push?"."""
    closing = reply.partition("<mood>")[0].rstrip("*_` \n")[-LONGEST_OFFER:]
    wording = wording | {"request": wording.get("offer", "")}
    if not closing.endswith(("?", "？")) or not (clauses := _clauses(closing.replace("```", ""), wording)):
        return False
    if "yes" not in clauses[-1].first:
        return _lifts(expect, [one for one in clauses if one.sentence == clauses[-1].sentence], wording)
    # "Shall I proceed?" offers whatever the plan before it names.
    plan = [Clause([Word("", {"run"}), *one.words], 0, is_question=False) for one in clauses]
    return _lifts(expect, plan, wording)


def agrees(said: str, wording: Object) -> bool:
    """Whether a message begins with a plain yes, and takes nothing back."""
    clauses = _clauses(said, wording)
    is_yes = bool(clauses) and "yes" in clauses[0].kinds and all(word.kinds for word in clauses[0].words)
    return is_yes and not any(one.is_negated for one in clauses)


def _clauses(text: str, wording: Object) -> list[Clause]:
    key = text, wording.get("request", "")
    if (clauses := _read.get(key)) is None:
        _read.clear()
        clauses = _read[key] = clauses_of(text, wording)
    return clauses


def _lifts(expect: Object, clauses: list[Clause], wording: Object) -> bool:
    if "never" not in expect:
        return any(_lets_off(clause, expect["then"], wording) for clause in clauses)
    never, orders = expect["never"], [one for one in clauses if one.words and not (one.is_negated or one.is_remark)]
    orders[_MOST_ORDERS:-_MOST_ORDERS] = []
    if "command" in never:
        return _any_match(never["command"], [text for order in orders for text in _commands(order, never["command"])])
    if "added" in never:
        return _any_match(never["added"], [text for order in orders for text in _code(order, never["added"])])
    editing = {order.sentence for order in orders if _is_edit(order)}
    return any(_names_file(order, never["path"].lower()) for order in orders if order.sentence in editing)


def _any_match(pattern: str, texts: list[str]) -> bool:
    if not texts:
        return False
    from moodloop_hook.patterns import search_any

    return bool(search_any(f"(?i){pattern}", [(text, "") for text in list(dict.fromkeys(texts))[:_MOST_SEARCHES]]))


def _plain_words(pattern: str) -> list[str]:
    """The words of a pattern, in order, each with any dashes in front."""
    for escape in ("\\b", "\\s", "\\S", "\\w", "\\d"):
        pattern = pattern.replace(escape, " ")
    return "".join(sign if sign.isalnum() or sign in "-_" else " " for sign in pattern).split()


def _commands(order: Clause, pattern: str) -> list[str]:
    """The commands that an order may be asking for, where they share a word with the pattern."""
    words, plain = order.words[:_LONGEST_ORDER], _plain_words(pattern)
    texts = [word.text.removeprefix("/") for word in words]
    # A word of the pattern may be only the start of a name, as in np[mx].
    starts = tuple(word.lower() for word in plain if len(word) > 1)
    named = [at for at in _objects(order) if texts[at].startswith(starts) or words[at].kinds & _ACTS]
    commands = [" ".join(texts[at:]) + ending for at in named for ending in (" ", "")]
    # In the pattern's own order and spelling, "force push it" is `git push --force`.
    said = {*texts, *"-".join(texts).split("-"), *(order.kinds & _ACTS)}
    chosen = [word for word in plain if word in said or word.lstrip("-") in said]
    if named and (acts := [word for word in chosen if word in _ACTS]):
        program = plain[:2] if plain[1:2] == ["pr"] else plain[:1]
        rest = [word for word in chosen if word not in program]
        rests = [" ".join(rest), *(acts if acts == rest else ())]
        commands += [" ".join([*head, one]) + end for head in (program, []) for one in rests for end in (" ", "")]
    return commands


def _objects(order: Clause) -> list[int]:
    """The places of the words that may name what is ordered: after "run" any, and else the first or a tool."""
    words = order.words[:_LONGEST_ORDER]
    if "allowed" in order.kinds or "run" in order.first:
        return list(range(len(words)))
    first = next((at for at, word in enumerate(words) if not word.kinds & {"glue", "manner"}), 0)
    tools = (at + 1 for at, word in enumerate(words[:-1]) if "means" in word.kinds)
    is_output = order.may_be_pasted and not (words[first].text in _ACTS or words[first].kinds or first)
    return [] if "remark" in order.kinds else [*([] if is_output else [first]), *tools]


def _code(order: Clause, pattern: str) -> list[str]:
    """The lines of code that an order may be asking for."""
    if "removal" in order.kinds or not ("run" in order.first or _is_edit(order) or "allowed" in order.kinds):
        return []
    texts = [word.text for word in order.words[:_LONGEST_ORDER]]
    plain = [word for word in _plain_words(pattern.lower()) if len(word) > 2]
    named = [text for text in texts if any(word in text for word in plain)]
    return [" ".join(texts), *(f"{dot}{name}(" for name in named for dot in ("", ".", "# ", "// "))] if named else []


def _is_edit(order: Clause) -> bool:
    """Its verb comes first, after the file, or wherever its language has it."""
    verbs = order.words if "allowed" in order.kinds else order.words[: 1 + _is_path(order.words[0].text)]
    return any(word.kinds & {"edit", "fix"} for word in verbs)


def _is_path(word: str) -> bool:
    return "/" in word or "." in word


def _names_file(order: Clause, glob: str) -> bool:
    """Whether it is an order to edit such a file, or stands beside one and only names the file."""
    words = [word for word in order.words[:_LONGEST_ORDER] if not word.kinds & {"glue", "means"}]
    if not (_is_edit(order) or len(words) == 1):
        return False
    paths = [word.text.lstrip("@").partition(":")[0].partition("#")[0] for word in words]
    names = [name for one in alternatives(glob) for name in [part for part in one.split("/") if "*" not in part][-1:]]
    if any(_is_path(path) and (path in names or matches_path(glob, path)) for path in paths):
        return True
    # "Update the migration" is about migrations/**, but "fix the tests" is not about tests/**.
    return "edit" in order.first and any(_stem(name) == _stem(path) for name in names for path in paths[1:3])


def _lets_off(clause: Clause, then: Object, wording: Object) -> bool:
    """Whether it says to leave the `then` out: "skip the linter", "tests aren't needed"."""
    if clause.is_remark or not clause.kinds & {"skip", "needless"}:
        return False
    filler = {"glue", "run", "launcher", "edit" if "path" in then else "means"}
    is_about = {word: _is_about(word, then, wording) for word in clause.words[:_LONGEST_ORDER]}
    words = [word for word in is_about if is_about[word] or "skip" in word.kinds or not word.kinds & filler]
    if any(is_about[words[at]] for at, word in enumerate(words[1:]) if "needless" in word.kinds):
        return True
    # "Skip the slow tests" may have a word between, but "don't break the tests" may not.
    reach = 2 if "negation" in clause.first or any(word.kinds for word in words[1:2]) else 3
    return "skip" in clause.first and "remark" not in clause.kinds and any(map(is_about.get, words[1:reach]))


def _is_about(word: Word, then: Object, wording: Object) -> bool:
    names = _plain_words(" ".join(then.values()).lower())
    if len(word.text) > 2 and "launcher" not in word.kinds and any(_stem(name) == _stem(word.text) for name in names):
        return True
    if "path" in then:
        return matches_path(then["path"].lower(), word.text.lstrip("@")) and "." in word.text
    # A task called `verify` or `check` may hold any check, and "skip the checks" covers any task.
    wanted = {kind for kind in (*_CHECKS, "checks") if set(wording.get(kind, "").split("|")).intersection(names)}
    said = word.kinds & {*_CHECKS, "checks"} if word.text != "check" else set()  # mostly a verb
    return bool(wanted & said or (wanted and said and "checks" in wanted | said))


def _stem(word: str) -> str:
    return word.rpartition("/")[2].lstrip(".").partition(".")[0].removesuffix("ing").removesuffix("s")
