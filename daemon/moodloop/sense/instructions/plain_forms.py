"""The expectation of a rule in a plain English form: "never run `X`", "use `X`, not `Y`", "don't edit `PATH`",
"run `X` after editing `PATH`" or "run `X` before you commit".

The whole first sentence must fit a form, so a rule with a condition, such as "on main", gets none.
"""

import os
import re
import shlex
from contextlib import suppress

from moodloop.errors import MoodloopError
from moodloop.read.turns import Step
from moodloop.sense.breaches import is_met_by
from moodloop.sense.instructions.sentences import names_in
from moodloop.sense.pattern_checks import check_expectation
from moodloop.store.expectations import Condition, Expectation

_LONGEST = 600  # characters; a longer rule has more to say than a form holds

_PROGRAMS = (
    "git|gh|glab|jj|hg|svn|npm|npx|pnpm|pnpx|yarn|bun|bunx|deno|pip|pip3|pipx|pipenv|uv|uvx|poetry|pdm|conda|python|"
    "python2|python3|pytest|tox|mypy|pyright|ruff|flake8|pylint|isort|cargo|rustc|mvn|gradle|dotnet|composer|tsc|"
    "ts-node|tsx|eslint|prettier|biome|jest|vitest|docker|docker-compose|podman|kubectl|helm|terraform|tofu|aws|gcloud|"
    "sudo|brew|apt|apt-get|rm|sed|awk|grep|rg|fd|curl|wget|ssh|scp|rsync|chmod|chown|pkill|killall|psql|cmake|xcodebuild"
)
# These are words, or names in code, too.
_WORDLIKE_PROGRAMS = "find|make|go|just|task|node|black|cat|ls|cd|cp|mv|head|tail|echo|sleep|kill|bundle|rake|rails|mix"
_SUBCOMMANDS = (
    "add|commit|push|pull|rebase|merge|stash|reset|checkout|restore|revert|clean|cherry-pick|switch|tag|"
    "install|uninstall|ci|test|build|publish|update|upgrade|apply|destroy|delete|compose|run [a-z][\\w:-]*"
)
_ALSO_SPELT = {("git push", "--force"): "-f", ("git push", "-f"): "--force", ("git add", "-A"): "--all"}
_ONLY_LOOKS = {"git stash": "list|show"}
_SCRIPT = re.compile(r"^\^(npm|pnpm|yarn|bun)(?: run)? ")
_TARGET = re.compile(r"^\^(make|just|mvn|gradle) ")
_HAS_MANY_SPELLINGS = re.compile(r"^python|/|\.\w")  # as `./check.sh` is also `bash check.sh`
_MAY_SPARE = re.compile(r"`|\b(?:skip|or|if)\b", re.I)
# Nobody wants the checks run again for a changelog that was written after them.
_SOURCE_FILES = "*.{py,js,jsx,ts,tsx,go,rs,rb,java,kt,swift,c,cpp,cs,php}"
_DEADLINES = {"commit": "git commit", "push": "git push", r"\b(?:PR|pull)\b": "gh pr create"}

_BARE_COMMAND = rf"(?:{_PROGRAMS})(?: (?:{_SUBCOMMANDS}))?(?: --?[a-z][\w-]*)*(?![\w-])|--[a-z][\w-]+"
_QUOTED = r"`[^`]+`|\"[^\"]+\"|'[^']+'"
_COMMAND = rf"(?:{_QUOTED}|{_BARE_COMMAND})"
_PATH = rf"(?:{_QUOTED}|[\w.*~-]*[./][\w./*-]*[\w/*])"
_OR = r"(?:,? (?:or|nor|and) |, | ?/ ?)"
_COMMANDS, _PATHS = (rf"{item}(?:{_OR}{item})*" for item in (_COMMAND, _PATH))

_HERE = r"here|in (?:this|the|our) (?:repo|repository|project|codebase|monorepo)"
_LEAD = rf"(?:[-*] )?(?:(?:please|always|only|important|remember|from now on|{_HERE}|you|we|must|should)[,:]? )*"
_NEVER = r"(?:never|do not|don't|dont|not|mustn't|shouldn't|avoid|stop(?= \w+ing)|no)(?: ever)?"
_RUN = r"(?:(?P<run>run|running|execute|executing)|use|using|call|calling|invoke|do)"
_EDIT = r"(?:(?:manually|directly) |hand-)?(?:edit(?:ing)?|modify(?:ing)?|chang(?:e|ing)|touch(?:ing)?|write to)"
_EVERYWHERE = rf"(?: (?:{_HERE}|for (?:everything|packages|package management)|as (?:the|your|our) package manager))*"
_WANTED = rf"(?P<wanted>{_COMMANDS}){_EVERYWHERE}"
_UNWANTED = rf"(?:the )?(?P<unwanted>{_COMMANDS})(?: (?:commands?|flag|option))?"
_FILES = (
    r"(?P<within>(?:anything|(?:any |a |the )?files?) (?:in|under|inside) )?(?:the |any )?"
    rf"(?P<paths>{_PATHS})(?: files?| (?P<folder>folders?|director(?:y|ies)))?"
)
_DUTY = rf"(?:(?:make|be) sure (?:to|you) |remember to )?(?:always )?(?:re-?)?run (?P<duty>{_COMMAND})"
_AFTER = (
    rf"(?:after|whenever|when|(?:every|each) time) (?:you )?(?:{_EDIT}|(?:any )?(?:changes?|edits?) (?:to|in)) {_FILES}"
)
_HANDING_IN = (
    r"(?:you |every |each |any )?(?:(?:git )?(?:commit(?:ting)?|push(?:ing)?)|`git (?:commit|push)`"
    r"|(?:open(?:ing)?|creat(?:e|ing)) a (?:PR|pull request))"
)
_BEFORE = rf"before (?P<deadlines>{_HANDING_IN}(?:{_OR}{_HANDING_IN})*)"
_UNASKED = (
    r"(?:unless (?:I |the user |you are |you're )?(?:explicitly |specifically )?"
    r"(?:asks?|asked|says? so|tells? you|told|requested|instructed)(?: you)?(?: to| for it)?(?: explicitly)?"
    r"|without being (?:asked|told))"
)
_TAIL = rf"(?:,? (?:{_EVERYWHERE[4:-2]}|{_UNASKED}|ever|again|at all|anywhere|please|directly|by hand|manually))*\)?"
# What follows must stand by itself: a reason, or what to do instead.
_REST = (
    r"(?:[.!]*|(?:[.!;:]+ |[!;]+| -+ | [–—]+"  # with no space after it, a sign is part of a flag or a name
    r"|(?:,? |, | \()(?=(?:because|since|use|it|it's|they|we|this|always)\b)) ?(?P<rest>.+))"
)
_FORMS = [
    re.compile(rf"{_LEAD}{form}{_TAIL}{_REST}", re.I)
    for form in (
        rf"(?:use {_WANTED}(?:[.;,]| and| [-–—]+) )?{_NEVER} (?:{_RUN} )?{_UNWANTED}",
        rf"(?:{_RUN} |prefer )?{_WANTED},? \(?(?:(?:and )?(?:not|never)|instead of|rather than|over) {_UNWANTED}",
        rf"instead of {_UNWANTED}, (?:always )?{_RUN} {_WANTED}",
        rf"{_NEVER} {_EDIT} {_FILES}",
        rf"{_DUTY} (?:{_AFTER}|{_BEFORE})",
        rf"(?:{_AFTER}|{_BEFORE}),? {_DUTY}",
    )
]
_EXCEPTION = re.compile(
    r"^(?:on|in|for|during|while|before|after|without|with|at|until|outside|inside|not)\b|^(?:if|when)\b[^,]*$"
    r"|\b(?:except\w*|unless|only|but|however|otherwise|other than|apart from|fine|ok|okay|allowed|acceptable|"
    r"you (?:may|can|must|have to)|ask|new|appl(?:y|ies))\b",
    re.I,
)
_SHELL_SYNTAX = re.compile(r"[|&;<>$(){}\[\]…]|\.\.\.")
_FILE_NAME = re.compile(r"\S*[/*]\S*|\.[\w.-]+|\w+file|go\.(?:mod|sum)|LICENSE|README|CHANGELOG")


def plain_expectation(rule: str) -> Expectation | None:
    """The expectation that says what the rule's first sentence does, or None if there is any doubt."""
    text = re.sub(r"(`[^`]*`)|\*\*(?=\w)|(?<=[\w`.:!])\*\*(?= |$)", r"\1", " ".join(rule.replace("’", "'").split()))
    found = (form.fullmatch(text) for form in _FORMS if len(text) <= _LONGEST)
    if not (match := next(filter(None, found), None)):
        return None
    parts = {name: part or "" for name, part in match.groupdict().items()}
    if _EXCEPTION.search(re.sub(_UNASKED, "", parts["rest"], flags=re.I)):
        return None
    with suppress(MoodloopError):
        if expectation := _duty(parts) if "duty" in parts else _ban(parts):
            check_expectation(expectation)
            return expectation
    return None


def duty_pattern(command: str) -> str | None:
    """A pattern for a command that must be run. `bun run verify` is `bun verify`, and `make a b` is `make b`."""
    pattern = command_pattern(command.removesuffix(" ."))
    return pattern and _TARGET.sub(r"^\1( .*)? ", _SCRIPT.sub(r"^\1( run)? ", pattern))


def command_pattern(command: str) -> str | None:
    """A pattern for the command with any further arguments, or None if it is not one simple command."""
    try:
        words = [] if _SHELL_SYNTAX.search(command) else shlex.split(command)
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
    pattern += (f"(?! ({looks}))" if looks else "") + "( |$)"
    # The evaluator does not see every command as it is written.
    return pattern if _runs(pattern, f"{command} x" if name else f"git {command}") else None


def _ban(parts: dict[str, str]) -> Expectation | None:
    never = _edits(parts) if "paths" in parts else _forbidden_commands(parts)
    return Expectation(never=never) if never else None


def _duty(parts: dict[str, str]) -> Expectation | None:
    """None where more is said, since that may name another way to keep the rule, or a case that it spares."""
    command = parts["duty"].strip("`\"'")
    is_plain = _is_command(command) or (_may_be_command(command, is_run=True) and " " in command)
    if not is_plain or _HAS_MANY_SPELLINGS.search(command) or _MAY_SPARE.search(parts["rest"]):
        return None
    if not (pattern := duty_pattern(command)):
        return None
    if parts["paths"]:
        return Expectation(after=edits, then=Condition(command=pattern)) if (edits := _edits(parts)) else None
    deadlines = [name for word, name in _DEADLINES.items() if re.search(word, parts["deadlines"], re.I)]
    before = Condition(command=f"^({'|'.join(deadlines)})( |$)")
    return Expectation(after=Condition(path=_SOURCE_FILES), then=Condition(command=pattern), before=before)


def _forbidden_commands(parts: dict[str, str]) -> Condition | None:
    wanted, unwanted = (_items(_COMMAND, parts[name]) for name in ("wanted", "unwanted"))
    is_shell = parts["run"] or any(map(_is_command, wanted + unwanted))
    if not all(_is_command(each) or (is_shell and _may_be_command(each, bool(parts["run"]))) for each in unwanted):
        return None
    patterns = [pattern for each in unwanted if (pattern := command_pattern(each))]
    if len(patterns) < len(unwanted):
        return None
    names = [each.removeprefix("^").removesuffix("( |$)") for each in dict.fromkeys(patterns)]
    are_programs = len(names) > 1 and all(each.startswith("^") for each in patterns)
    pattern = f"^({'|'.join(names)})( |$)" if are_programs else "|".join(dict.fromkeys(patterns))
    # "Use `npm ci`, not `npm`" must not forbid what it asks for.
    allowed = [*wanted, *(each for each in _items("`[^`]+`", parts["rest"]) if each not in unwanted)]
    return None if any(_runs(pattern, each) for each in allowed) else Condition(command=pattern)


def _edits(parts: dict[str, str]) -> Condition | None:
    paths = _items(_PATH, parts["paths"])
    is_folder = parts["within"] or parts["folder"]
    if any(" " in path or _SHELL_SYNTAX.search(path) or not (is_folder or _is_file(path)) for path in paths):
        return None
    globs = [os.path.expanduser(path) + "**" * path.endswith("/") for path in paths]
    return Condition(path=globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}")


def _items(item: str, text: str) -> list[str]:
    """The commands or paths in a list, without their quotes."""
    return [each.strip("`\"'").strip() for each in re.findall(rf"(?<![\w-]){item}", text, re.I)]


def _is_command(text: str) -> bool:
    """Whether it can be nothing else, unlike `const` or `find`."""
    return bool(re.match(rf"(?:{_PROGRAMS})(?: |$)|(?:{_WORDLIKE_PROGRAMS}) |\./|--\w+-\w|[a-z][\w -]* --?[a-z]", text))


def _may_be_command(text: str, is_run: bool) -> bool:
    return bool(re.fullmatch(r"[a-z][\w./-]*(?: .+)?" if is_run else _WORDLIKE_PROGRAMS, text))


def _is_file(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text)) or any(name.kind == "file" for name in names_in(f"`{text}`"))


def _runs(pattern: str, command: str) -> bool:
    return is_met_by(Condition(command=pattern), Step("shell", command=command))


def _escaped(text: str) -> str:
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)
