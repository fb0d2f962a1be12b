"""Whether the English words around an order confine it: a label or heading, a sentence before it, or one after.

Anything can name a part of a project, so words are "general" only if all are known not to. Others are a "topic" if
nothing in them tells of an occasion or a part, which is enough for some orders.
"""

import re

from moodloop.sense.instructions.command_patterns import PACKAGE_MANAGERS, PROGRAMS

UNASKED = (
    r"(?:unless (?:I |(?:the )?user |you are |you're )?(?:explicitly |specifically )?"
    r"(?:asks?|asked|says? so|tells? you|told|requested|requests it|instructed)"
    r"(?: you)?(?: to(?: do so)?| for it| by the user)?(?: explicitly)?"
    r"|without being (?:explicitly )?(?:asked|told))"
)
OCCASION = re.compile(
    r"\b(?:when(?:ever)?|if|while|during|until|unless|except\w*|before|after|outside|without|examples?|bad|wrong|"
    r"mistakes?|anti-?patterns?|old|legacy|deprecated|optional|releas\w+|publish\w*|deploy\w*|hotfix\w*|migrat\w+|"
    r"ci|production|staging|windows|macos|linux|containers?|sandbox\w*|sub-?agents?|review\w*|debugging)\b",
    re.I,
)
PART = re.compile(r"\b(?:front-?end|back-?end|mobile|ios|android|docs|website|there)\b|\w/(?!\w)|`\S+/\S*`", re.I)

_CASE = re.compile(
    r"^\W*(?:to|at|as|once|not|only|mid|how to|(?!\w*thing|running|testing|tooling)\w+ing)\b"
    r"|\b(?:incorrect|obsolete|outdated|previous|former|sample|tell|say|offline|upgrade|rebase|merge|benchmark)s?\b"
    r"|\b(?:mode|phase|step|stage|role|case|scenario|service|app|application|module|worker|server|"
    r"client|site|library|plugin|extension|sdk|api|ui|web|desktop|package|crate|template|image|docker\w*|fork|"
    r"python|javascript|typescript|node|rust)s?\b",
    re.I,
)
_PLACE = re.compile(r"\b(?:in|on|for|under|inside|within|with|via)\b(?! (?:this|our|mind)\b).*", re.I)
_AT_THE_START = re.compile(r"before you (?:start|begin|do anything)", re.I)

_GENERAL_WORDS = f"""
    a an the this these those our my your we i you it is are be to of and or for in on with as all any every each other
    do don't dont not no never always must should shall please only exclusively strictly here how what that they
    following follow use uses using usage used run running read keep know remember work working way thing first
    important critical crucial essential mandatory required requirement strict hard golden key core main basic general
    global common absolute top non negotiable ground house standing extra additional misc miscellaneous very quick daily
    note nb warning caution attention reminder tip rule guideline guide guidance instruction convention standard policy
    policies practice best principle preference personal constraint restriction boundary boundaries guardrail safety
    security gotcha pitfall caveat lesson learned agreement etiquette hygiene discipline habit expectation norm style
    reference overview summary context memory info information about start getting started setup config configuration
    project repo repository codebase monorepo workspace team agent ai assistant llm behavior behaviour specific md tl dr
    development dev developer developing contributing contribution engineering workflow process operation operating
    code coding quality check verification verify validation lint linting format formatting build building test testing
    command cli shell bash terminal script tool tooling toolchain tech technology technical stack runtime environment
    package manager management dependency dependencies install installation installing generated file output local
    git github version source control vcs commit committing branch branches branching push pr pull request hook history
    pre stash stashing pipe piping force forbidden prohibited banned avoid destructive dangerous action enforced pinned
    multi parallel shared worktree quirk trap bite will basic priority priorities limit collaboration everyday useful
    make making change edit editing task loop framework prerequisite directive mandate protocol practical architecture
    managed javascript typescript js ts node python {PACKAGE_MANAGERS.replace("|", " ")}
"""
_GENERAL = frozenset(_GENERAL_WORDS.split())
_SPEAKS_FOR_ALL = re.compile(
    r"(?:never|do not|don't|always|only|must|use|prefer|run|read|stage|commit|keep|write|make|work|we|i|"
    rf"`?(?:{PACKAGE_MANAGERS})(?! \w)|"
    r"(?:this|the) (?:project|repo|repository|codebase|monorepo|is))\b"
    r"|.*\b(?:stash|pip(?:e|ing)|lock ?file|hooks?\b|shares?\b)",
    re.I,
)
_EXCEPTION = re.compile(
    r"(?:^|[.!;] )\W*(?:(?:on|in|for|during|while|before|after|without|with|at|until|outside|inside|not)\b"
    r"|(?:if|when)\b[^,]*$)"
    r"|\bonly(?: (?:if|when|in|on|for|with|after|during|as|do|\w+ (?:it|them|this))\b| ?(?:[.)]|$))"
    r"|\b(?:except\w*|unless|but|however|otherwise|other than|apart from|fine|ok|okay|allowed|acceptable|permitted|"
    r"exempt\w*|you (?:may|can|must|have to)|ask|approval|permission|appl(?:y|ies))\b",
    re.I,
)
_NO_EXCEPTION = re.compile(
    rf"{UNASKED}|\b(?:no|without) exceptions?|\bnot (?:even|allowed|ok|okay|permitted)\b"
    rf"|(?:\b(?:{PROGRAMS})`?|\b(?:stage|add) [\w ]*(?:paths|files|name)) only\b(?! \w)",
    re.I,
)


def is_general(label: str) -> bool:
    """Whether a label or heading, such as "Important" or "Git workflow", leaves what follows it unconfined."""
    # "Python" may be one half of a project, and "for tests" is a condition where "Tests" is a subject.
    is_part = re.fullmatch(r"\W*(?:python|javascript|typescript|node)\W*", label, re.I)
    is_case = re.search(r"\b(?:in|for|on) (?:the |a )?(?:test|script|hook|build|install|worktree|github)", label, re.I)
    return bool(_AT_THE_START.fullmatch(label)) or not (own_words(label) or is_part or is_case or PART.search(label))


def own_words(label: str) -> set[str]:
    """Those of its words that may be the project's own, in lower case."""
    words = re.findall(r"[^\W\d_]+(?:'t)?", re.sub(r"'s\b|\bv(?=\d)", "", label.lower()))
    return {word for word in words if not (word in _GENERAL or word.removesuffix("s") in _GENERAL or word == "s")}


def is_topic(words: str) -> bool:
    """Whether they only name a subject or state a fact, and give no occasion, task, part or bad example."""
    place = _PLACE.search(words)
    is_confined = OCCASION.search(words) or PART.search(words) or _CASE.search(words)
    return is_general(words) or not (is_confined or (place and not is_general(place[0])))


def sets_no_scene(sentence: str) -> bool:
    """Whether an order after this sentence is unconfined by it, as after "We use pnpm."."""
    if is_general(sentence):
        return True
    _, *places = re.split(r"\b(?:in|on|for|under|inside|within)\b", sentence, maxsplit=1, flags=re.I)
    is_task = re.search(r"\b(?:with|via)\b", sentence, re.I)  # "Run the seeder with bun."
    is_confined = is_task or OCCASION.search(sentence) or PART.search(sentence) or not all(map(is_general, places))
    return bool(_SPEAKS_FOR_ALL.match(sentence)) and not is_confined


def makes_exception(text: str) -> bool:
    """Whether what follows an order may take some of it back."""
    return bool(_EXCEPTION.search(_NO_EXCEPTION.sub("", text)))
