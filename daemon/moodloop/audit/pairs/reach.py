"""Who gets a line or a rule, and what it is said of."""

import re
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

from moodloop.audit.results import LineTest
from moodloop.hosts import HOSTS
from moodloop.read.git import GitError, ignored
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine, title_of
from moodloop.store.rules import Rule
from moodloop_hook.project import USER_SCOPE

# A heading made of these words holds for all work. One with any other word may be about one part or one task.
_GENERAL = re.compile(
    r"""a|an|the|and|of|to|our|my|your|this|these|following|follow|please|more|other|additional|also|again|key|core
    |general|global|common|basic|misc|miscellaneous|important|critical|mandatory|required|hard|golden|house|strict|final
    |rule|convention|guideline|guide|guidance|instruction|standard|principle|practice|best|preference|policy|policie
    |note|reminder|remember|tip|gotcha|pitfall|summary|overview|quick|reference|constraint|requirement|thing|personal
    |always|never|do|don|t|must|project|repo|repository|code|coding|style|formatting|quality|development|dev|section
    |workflow|working|work|agreement|tool|tooling|command|agent|assistant|ai|behaviou?r|habit|boundarie|lesson|learned
    |package\ manage(?:r|ment)|moodloop|part|ground|top|main|for|with|on|about|know|you|we|how|what""",
    re.X,
)
# These name a side of all work. What is said under them may hold only there.
_TOPICS = re.compile(
    r"test|testing|git|commit|version|control|branch|branche|pull|request|pr|review|lint|linting|build|building|check"
    r"|dependencie|setup|environment|security|safety|doc|documentation|verification|shell|architecture|communication"
    r"|logging|privacy|error|handling|performance|debugging|naming|comment|import|type|typing|typescript|database|data"
    r"|migration|deploy|deploying|deployment|release|releasing|shipping|contributing|collaboration|process|design|configuration"
)
# A heading with one of these gathers advice, whatever its other words: "Lessons from last sprint".
_ADVICE = re.compile(
    r"\b(?:rule|convention|guideline|standard|principle|practice|preference|style|lesson|learning|gotcha|pitfall|mistake"
    r"|reminder|note|tip|thing|habit|misc|important|remember|etiquette|hygiene)s?\b"
)
# Under these, the opposite of a rule is an exception to it.
_EXCEPTION = re.compile(
    r"`|\w/(?!\w)|\b(?:when|if|unless|except\w*|only|during|for|in|legacy|(?:front|back).?end|server|client|web|mobile"
    r"|unit|integration|e2e|python|go|rust|ruby|java|kotlin|swift|php|sql|ya?ml|s?css|html|makefiles?|scripts"
    r"|prod|production|staging|local|ci|windows|macos|linux)\b"
)
_WORD = re.compile(r"package manage\w+|[^\W\d_]+")


class Reach(NamedTuple):
    people: Literal["team", "person", "person here"]  # in this project, in all of one person's, or in this one of them
    hosts: frozenset[str]
    folder: str = ""
    paths: frozenset[str] = frozenset()
    only_with: InstructionFile | None = None  # a file of which it is not known who else loads it
    idle: frozenset[str] = frozenset()  # as in `InstructionFile`

    def meets(self, other: "Reach") -> bool:
        """Whether some agent gets both."""
        places = ((here, there) for here in self._folders for there in other._folders)
        is_near = any(_holds(here, there) or _holds(there, here) for here, there in places)
        may_match = not (self.paths and other.paths) or bool(self.paths & other.paths)
        return bool(self.hosts & other.hosts - (self.idle & other.idle)) and is_near and may_match

    def covers(self, other: "Reach") -> bool:
        """Whether everyone who gets the other gets this too."""
        is_same_file = self.only_with == other.only_with
        is_sure = is_same_file or all(file is None or file.is_loaded for file in (self.only_with, other.only_with))
        return (
            (other.people == "person here" or (other.people == self.people and (is_same_file or not self.only_with)))
            and is_sure
            and self.hosts >= other.hosts
            and _holds(self.folder, other.folder)
            and (not self.paths or bool(other.paths and other.paths <= self.paths))
        )

    @property
    def narrowness(self) -> tuple[int, ...]:
        is_stray = self.only_with is not None and not self.only_with.is_loaded
        return is_stray, len(self.folder), bool(self.paths), self.people == "person here", -len(self.hosts)

    @property
    def _folders(self) -> list[str]:
        return [re.split(r"/?[^/]*[*?{[]", glob)[0] for glob in self.paths] or [self.folder]


class Setting(NamedTuple):
    """The headings, lead-ins and parents of a line, without those that hold for all work."""

    limits: frozenset[str] = frozenset()
    topics: frozenset[str] = frozenset()

    def is_within(self, other: "Setting") -> bool:
        return other.limits <= self.limits and other.topics <= self.topics

    def is_in_line_with(self, other: "Setting") -> bool:
        """Whether one has all the limits of the other."""
        return self.limits <= other.limits or other.limits <= self.limits

    def excepts(self, other: "Setting") -> bool:
        """Whether what sets them apart is a condition, a language or a side of the project."""
        return any(map(_EXCEPTION.search, (self.limits | self.topics) ^ (other.limits | other.topics)))

    def is_mere_advice(self, other: "Setting") -> bool:
        """Whether the headings that the other lacks only gather advice. Not "Billing rules" beside "Search rules"."""
        theirs = {word for heading in other.limits - self.limits for word in _ADVICE.findall(heading)}
        own = (set(_ADVICE.findall(heading)) for heading in self.limits - other.limits)
        return all(words and not words & theirs for words in own)


def file_reach(file: InstructionFile) -> Reach:
    only_with = file if file.is_own or not file.is_loaded else None
    paths = frozenset(file.paths)
    reach = Reach("person" if file.is_own else "team", file.hosts, file.folder, paths, only_with, file.idle)
    return reach._replace(people="person here") if not only_with and _is_unshared(file) else reach


def narrowed(reach: Reach, test: LineTest | None) -> Reach:
    """With the limits that the line's own words set."""
    if not test:
        return reach
    return reach._replace(
        hosts=reach.hosts & (test.hosts or reach.hosts), folder=max(reach.folder, test.folder, key=len)
    )


def rule_reach(rule: Rule) -> Reach:
    return Reach("person" if rule.scope == USER_SCOPE else "person here", frozenset(HOSTS))


def project_title(file: InstructionFile) -> str:
    """The title of a main file names the project. That of another file may name a part."""
    is_main = file.path.name.partition(".")[0].isupper() or "instructions.md" in file.path.name or not file.is_loaded
    return title_of(file) if is_main else ""


def setting_of(line: InstructionLine, title: str) -> Setting:
    headings = [heading.casefold() for heading in line.context if heading != title]
    kinds = {heading: _kind(heading) for heading in headings}
    return Setting(*(frozenset(heading for heading in kinds if kinds[heading] == kind) for kind in ("limit", "topic")))


@cache
def _kind(heading: str) -> str:
    words = [word for word in _WORD.findall(heading) if not _GENERAL.fullmatch(word)]
    words = [word for word in (word.removesuffix("s") for word in words) if not _GENERAL.fullmatch(word)]
    if "`" in heading or re.search(r"\w/(?!\w)", heading) or not all(map(_TOPICS.fullmatch, words)):
        return "limit"
    return "topic" if words else "general"


def _holds(folder: str, other: str) -> bool:
    return not folder or f"{other}/".startswith(f"{folder.rstrip('/')}/")


def _is_unshared(file: InstructionFile) -> bool:
    if re.search(r"\.(?:local|override)\.", file.path.name):
        return True
    with suppress(GitError):
        return bool(ignored(file.path.parent, [file.path.name]))
    return False
