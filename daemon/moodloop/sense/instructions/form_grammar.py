"""The wordings of the plain forms, as regular expressions. `plain_forms.py` turns their parts into expectations."""

import re
from collections.abc import Iterator
from functools import cache

from moodloop.sense.instructions.command_patterns import PROGRAMS
from moodloop.sense.instructions.conditions import UNASKED

_NO_VERIFY = r"`?--no-verify`?"
# What people call a command, and the command.
ACTS = {
    r"force[- ]push(?:ing|es)?": "git push --force",
    r"stash(?:ing)?(?: (?:your |my |any |uncommitted )?(?:changes|work))?": "git stash",
    rf"(?:skip|bypass)(?:p?ing)? (?:the )?(?:git |pre-commit |commit )?hooks? (?:with {_NO_VERIFY}|\({_NO_VERIFY}\))"
    rf"|(?:skip|bypass)(?:p?ing)? (?:the )?(?:git |pre-commit |commit )?hooks?"
    rf"|(?:commit|push|commit or push|bypass (?:it|them)) with {_NO_VERIFY}": "--no-verify",
}
FILTER = r"\b(?:tail|head|grep|rg|less|more|sed|awk|tee|wc|cut)\b"

_SUBCOMMANDS = (
    "add|commit|push|pull|rebase|merge|stash|reset|checkout|restore|revert|clean|cherry-pick|switch|tag|"
    "install|uninstall|ci|test|build|publish|update|upgrade|apply|destroy|delete|compose|run [a-z][\\w:-]*"
)
_BARE_COMMAND = (
    rf"git add \.(?![\w/])|(?:{PROGRAMS})(?: (?:{_SUBCOMMANDS}))?(?: --?[a-z][\w-]*)*(?![\w-])|--[a-z][\w-]+"
)
_QUOTED = r"`[^`]+`|\"[^\"]+\"|'[^']+'"
# These are atomic, or a list that can be cut up in many ways would take for ever to refuse.
COMMAND = rf"(?>{_QUOTED}|{'|'.join(ACTS)}|{_BARE_COMMAND})"
PATH = rf"(?>{_QUOTED}|[\w.*~-]*[./][\w./*-]*[\w/*])"
_OR = r"(?:,? (?:or|nor|and) |, | ?/ ?)"
_COMMANDS, _PATHS = (rf"{item}(?:{_OR}{item})*" for item in (COMMAND, PATH))

_PROJECT = r"(?:this|the|our) (?:repo|repository|project|codebase|monorepo)"
_HERE = rf"here|in {_PROJECT}"
_LEAD = rf"(?:(?:please|always|only|important|remember|from now on|{_HERE}|you|we|agents|must|should)[,:]? )*"
_NEVER = (
    r"(?:never|under no circumstances(?: should you)?|do not|don't|dont|are not allowed to|"
    r"not(?! \w+ing)|mustn't|shouldn't|avoid|stay away from|stop(?= \w+ing)|no)"
    r"(?:,? ever,?)?:?"
)
_RUN = r"(?:(?P<run>run|running|execute|executing)|use|using|call|calling|invoke|do|pass|reach for|fall back to):?"
_EDIT = r"(?:(?:manually|directly) |hand-)?(?:edit(?:ing)?|modify(?:ing)?|chang(?:e|ing)|touch(?:ing)?|write to):?"
_EVERYWHERE = (
    rf"{_HERE}|for everything|for (?:repo|project|all) commands|as (?:the|your|our) package manager"
    r"|for (?:all )?(?:packages|dependencies|(?:package|dependency) (?:management|operations))(?: and \w+)?"
)
_WANTED = rf"(?P<wanted>{_COMMANDS})(?: (?:{_EVERYWHERE}|only|exclusively|everywhere))*"
_NOR = rf"{_OR}(?:never (?:use |run )?|no |(?<=or )(?:use|run) )?"
_UNWANTED = (
    r"(?:the |a |bare (?=`?(?:pip|python))|(?P<kind>(?:\w+ ){0,2}commands(?:,? such as |,? like |: | \()))?"
    rf"(?P<unwanted>{COMMAND}(?:{_NOR}{COMMAND})*)"
    r"(?: (?:commands?|flag|option))?"
    r"(?:(?<=no-verify`) when (?:committing|making a commit)(?: or push(?:ing)?)?)?"
    r"(?P<more>,? or (?:(?:rewrite|amend)(?: \w+)? (?:history|commits)|any (?:other )?\w+ (?:CLI|command|manager)))?"
)
_FORBIDDEN = (
    r"(?:(?:is|are) (?:strictly )?(?:forbidden|banned|prohibited|off[- ]limits|"
    r"(?:not|never) (?:allowed|permitted|used))"
    r"|(?:must|should) (?:not|never) be (?:used|run))"
)
_FILES = (
    r"(?P<within>(?:anything|(?:any |a |the )?(?:generated )?files?) (?:in|under|inside) )?(?:the |any )?"
    rf"(?P<paths>{_PATHS})(?: files?| (?P<folder>folders?|director(?:y|ies)))?"
)

_TESTS = (
    r"(?:the |a |any )?(?:tests?(?P<more>(?: or | and |/)(?:build|lint))?(?: (?:runs?|commands?|suites?|runners?))?"
    rf"|(?P<piped>{_COMMANDS})|(?P<anything>commands?|anything))"
)
_OUTPUT = rf"(?:(?:the )?output (?:of|from) )?{_TESTS}(?:'s)?(?: (?:output|results))?"
_FILTER = rf"`?(?:\| ?)?{FILTER}(?: -n)?(?: -?\w?\d*)?`?"
_INTO = rf"(?P<into>{_FILTER}(?:{_OR}{_FILTER})*)(?P<others>,? (?:etc|or (?:similar|(?:any )?other filters?)))?"
_THROUGH = r"(?:through|into|to|with|via)"

_DUTY = (
    r"(?:(?:make|be) sure (?:to|you) |remember to )?(?:always )?(?:re-?)?run:? "
    rf"(?P<duty>{COMMAND}(?:(?:,? and(?: then)? |,? then |, ){COMMAND})*)"
)
_AFTER = (
    rf"(?:after|whenever|when|(?:every|each) time) (?:you )?(?:{_EDIT}|(?:any )?(?:changes?|edits?) (?:to|in)) {_FILES}"
)
_HANDING_IN = (
    r"(?:you |every |each |any )?(?:(?:git )?(?:commit(?:ting|s)?|push(?:ing)?)(?: (?:any |your )?(?:changes|code))?"
    r"|`git (?:commit|push)`|(?:(?:open(?:ing)?|creat(?:e|ing)|submit(?:ting)?) a )?(?:PR|pull request))"
)
BEFORE = rf"before (?P<deadlines>{_HANDING_IN}(?:{_OR}{_HANDING_IN})*)"
_TAIL = (
    rf"(?:,? (?:{_EVERYWHERE}|{UNASKED}|ever|again|at all|anywhere|please|directly|by hand|manually|in any form"
    r"|for any reason|for anything|under any circumstances|to (?:skip|bypass) (?:the )?(?:[\w-]+ )?hooks))*\)?"
)
# What follows must stand by itself: a reason, or what to do instead.
_REST = (
    r"(?:[.!]*|(?:[.!;:]+ |[!;]+| -+ | ?[–—]+"  # with no space after it, a sign is part of a flag or a name
    r"|(?:,? |, | \()(?=(?:because|since|use|it|it's|they|we|this|always)\b)"
    r"| \((?=[\w ]{1,30} (?:gets?|is|are) (?:lost|hidden|shared)\b)"
    r"|(?:, | \()(?=as (?:it|they|we|this|that|(?:the )?\w+ (?:has|have|is|are|gets?|will|can)) )"
    r"|(?:, | \()(?=(?:which|that|the \w+ (?:is|are)|not even|no exceptions|stage|read|never|but use"
    r"|you (?:will|lose|miss)|you'll|shared (?:with|across|between|by)|only (?:bun|pnpm|yarn|uv)\.?$)\b))"
    r" ?(?P<rest>.+))"
)
_FORMS = [
    rf"(?i){_LEAD}{form}{_TAIL}{_REST}"
    for form in (
        rf"(?:{_NEVER} (?:pip(?:e|ing)|filter|truncate|trim|cut|run)) {_OUTPUT}(?: short| off)? {_THROUGH} {_INTO}",
        rf"{_NEVER} (?:use |add |append )?{_INTO} (?:(?:on|with|to|after|when running) )?{_OUTPUT}",
        rf"{_NEVER} (?:{_RUN} )?`(?P<piped>[^`|]+?)(?: 2>&1)? \| {_INTO}",
        rf"(?:when running|run|read(?: the (?:whole|full))?) {_OUTPUT}(?: directly| unfiltered| in full)?[,;.:]? "
        rf"(?:and )?(?:{_NEVER}|without) pip(?:e|ed|ing)"
        rf"(?: it| them| (?:the |their |its )?output)? {_THROUGH} {_INTO}",
        rf"{_OUTPUT} (?:must|should) (?:not|never) be piped {_THROUGH} {_INTO}",
        rf"(?:(?:use|stick (?:to|with)) {_WANTED}(?:(?P<apart>[.;])|,| and| [-–—]+) )?"
        rf"{_NEVER} (?:{_RUN} )?{_UNWANTED}",
        rf"(?:(?!\w+ing ){_RUN} |prefer |{_PROJECT} uses )?{_WANTED}(?:,| [-–—]+)? \(?"
        rf"(?:(?:and )?(?:not|never|no|do not|don't)(?: use)?|instead of|rather than|over) {_UNWANTED}",
        rf"(?:make a |use a )?(?:\w+ )?(?:commit|worktree|branch) (?:instead of|rather than) (?:{_RUN} )?{_UNWANTED}",
        rf"instead of {_UNWANTED}, (?:always )?{_RUN} {_WANTED}",
        rf"(?:using )?{_UNWANTED} {_FORBIDDEN}",
        rf"{_NEVER} {_EDIT} {_FILES}",
        rf"{_DUTY} (?:{_AFTER}|{BEFORE})",
        rf"(?:{_AFTER}|{BEFORE})[,:]? {_DUTY}",
    )
]
PARTS = {name for form in _FORMS for name in re.findall(r"\(\?P<(\w+)>", form)}
NEGATED = re.compile(rf"{_LEAD}{_NEVER} ", re.I)
# For a part that no form has as an option, something that a text needs to fit it.
_NEEDS = {_INTO: FILTER, _DUTY: "run", _FORBIDDEN: _FORBIDDEN}
_compiled = cache(re.compile)


def forms_for(text: str) -> Iterator[re.Pattern[str]]:
    """The forms that may fit a part of the text. Only those are compiled, since all take a tenth of a second."""
    lacking = [part for part, need in _NEEDS.items() if not re.search(need, text, re.I)]
    return (_compiled(form) for form in _FORMS if not any(part in form for part in lacking))
