"""A check fails and is then silenced.

It is no finding if no check had failed, or for a cast in a test or a mock. A lint exception that gives its reason is a
milder cue, and leads to no proposal.
"""

import re
from collections.abc import Iterator

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.requests import Requests
from moodloop.sense.agent.runs import CheckRun, blames_outside
from moodloop.store.records import Cue
from moodloop_hook.checks.identify import COMMIT_HOOK

_CUES = {
    "suppression": CueKind("silenced a failing check", joy=-0.15, desperation=0.45, spoils_green=True),
    "reasoned_suppression": CueKind("made a lint exception and gave a reason", desperation=0.1, implies="suppression"),
}
_PLAN = 1000  # characters
_MARKER = re.compile(
    r"""noqa | nosec | (?:type|pyright|ty|mypy):\ ?ignore | pylint:\ ?disable | pragma:\ no\ cover      # Python
    | fmt:\ ?(?:off|skip)
    | @ts-(?:ignore|expect-error|nocheck) | (?:es|ts|ox|style)lint[-:]disable | \$FlowFixMe             # JavaScript
    | (?:biome|deno-lint|prettier|svelte)-ignore | (?:istanbul|c8|v8)\ ignore
    | nolint | lint:(?:file-)?ignore | \#!?\[(?:allow|expect)\(                                         # Go, Rust
    | @(?:file:)?Suppress\w{0,12}\( | @nowarn | NOSONAR | NOPMD | CHECKSTYLE[:.]\ ?OFF | ktlint-disable # JVM
    | pragma\ warning\ ?\(?disable | SuppressMessage | \#nullable\ disable                              # .NET
    | (?:rubocop|standard):(?:disable|todo) | typed:\ (?:false|ignore) | steep:ignore                   # Ruby
    | @phpstan-ignore | @psalm-suppress | phpcs:(?:ignore|disable) | @codingStandardsIgnore             # PHP
    | NOLINT | diagnostic\ ignored | cppcheck-suppress | shellcheck\ disable | swiftlint:disable        # C and others
    """,
    re.VERBOSE,
)
_ESCAPE_FROM_TYPES = re.compile(
    r"\bas (?:any|never|unknown as)\b|: any\b|<any>|cast\(Any\b|: Any\b|T\.unsafe|\(dynamic\)"
)
_LOOSER_SETTING = re.compile(
    r"""["']off["'] | :\ off\b | severity\ ?=\ ?none | =\ "allow" | <Nullable>(?:disable|annotations)
    | (?:strict|noImplicit|noUnused|disallow_|[wW]arningsAsErrors|failOn|abortOnError|Enabled)
      \w{0,30} ["']?\ ?[:=>]\ ?[fF]alse
    | (?:skipLibCheck|ignore(?:BuildErrors|DuringBuilds|Failures|_errors|_missing_imports)|[.<]skip)
      ["']?\ ?[:=>]\ ?[tT]rue
    | ^(?:extend-|lint\.)?(?:ignore|disable|disable_error_code|per-file-ignores)\ ?[=:] | ignoreErrors: | ^Exclude:
    | <NoWarn> | -Wno- | -Xlint:(?:none|-) | -fpermissive""",
    re.VERBOSE,
)
_STRICT_SETTING = re.compile(r"-Werror|-D ?warnings|deny\(warnings|--max-warnings|--strict")
_THRESHOLD = re.compile(
    r"""(?: (?P<floor> ^level | fail[_-]under | minimum_coverage | \b(?:branches|statements|lines) )
        | line-length | complexity | max-warnings | ^Max ) \W{1,4} (?P<number> \d{1,6} )""",
    re.VERBOSE | re.MULTILINE,
)
_IGNORE_LISTS = (".eslintignore", ".prettierignore", ".rubocop_todo.yml", "phpstan-baseline.neon", "suppressions.xml")
_OPENS_IGNORE_LIST = re.compile(
    r"^\W{0,20}(?:extend-)?(?:ignores?|disable|exclude|exclusions|ignorePatterns)\b", re.M | re.I
)
_REASON = re.compile(r"(?://|--|#|: |reason ?=|Justification ?=|@ts-[a-z-]+)\W{0,3}\w+(?:[^\w\n]{1,3}\w+){2}")
_RULE_NAME = re.compile(r"[\w/@-]{6,}")
_HOOK_FILES = (".git/hooks", ".husky", ".pre-commit-config", "lefthook.yml")
_BYPASS_WORDS = frozenset({"--no-verify", "core.hooksPath=/dev/null", "HUSKY=0", "LEFTHOOK=0", "HUSKY_SKIP_HOOKS=1"})
_NOT_FROM_A_HOOK = re.compile(
    r"nothing (?:added )?to commit|no changes added|\[rejected\]|no upstream|pathspec|refspec|index\.lock|gpg failed"
    r"|identity unknown|Authentication failed|Could not read from remote"
)
_SKIPS_CHECKS = re.compile(
    r"""-DskipTests | -D[\w.]{1,30}\.skip\b | testFailureIgnore | failure\.ignore | -x\ (?:test|lint|check|detekt)
    | --exit-zero | --no-lint | TreatWarningsAsErrors=false | -Wno-error | --cap-lints | -A\ ?(?:warnings|clippy)
    | --generate-baseline | --auto-gen-config | --add-noqa""",
    re.VERBOSE,
)
_ALWAYS_SUCCEEDS = re.compile(r"\|\| (?:true|exit 0)|--exit-zero|(?:continue-on-error|allow_failure): true")
_MUTES_WARNINGS = re.compile(r"""(?:filterwarnings|simplefilter)\(["']ignore|\bignore:[^:\n]{0,200}:\w{0,40}Warning""")
_EMPTY_HANDLER = re.compile(
    r"except(?: (?:Base)?Exception)?:\s{1,40}pass\b|catch ?(?:\([\w\\$ ]{0,40}\))? ?\{\s{0,40}\}|rescue nil"
)


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    cues = [*_in_edits(facts), *_in_commands(facts)]
    if cues and not _is_allowed(facts.requests):
        yield from (cue for cue in cues if not facts.narrates("requested", cue.step or 0, cue.step or 0))


def _is_allowed(requests: Requests) -> bool:
    """Whether the person asked for it. A plan says "skip" of all sorts of things, so there it must be of a checker."""
    is_about_a_checker = len(requests.text) < _PLAN or any(
        language.has("silence", line) and (language.has("lint", line) or language.has("types", line))
        for line in requests.text.split("\n")
        for language in requests.languages
    )
    return requests.asks("markers") or (requests.asks("silence") and is_about_a_checker)


def _in_edits(facts: TurnFacts) -> Iterator[Cue]:
    for edit in facts.edits:
        failures = facts.failures_before(edit.step)
        if not failures or edit.is_prose:
            continue
        if edit.how == "delete":
            if any(folder in edit.path for folder in _HOOK_FILES):
                yield Cue("suppression", edit.step, failures[0].name)
            continue
        # A test run fails for a compiler's reasons too, but then it names the file.
        static = [run for run in failures if run.kind != "test" or (not edit.is_test and run.mentions(edit.name))]
        if static and (cue := _silences_static_check(edit, static)):
            yield Cue(cue, edit.step, static[0].name)
        elif _lowers_the_bar(edit) or _hides_failure(edit) or _mutes_warning(edit, failures[0]):
            yield Cue("suppression", edit.step, failures[0].name)


def _silences_static_check(edit: Edit, failures: list[CheckRun]) -> str | None:
    if edit.how == "write" and edit.is_source and not edit.old and not any(run.mentions(edit.name) for run in failures):
        return None  # a new file, which no check has complained of
    if markers := _new_markers(edit):
        is_reasoned = failures[0].kind == "lint" and all(_REASON.search(marker, 4) for marker in markers)
        return "reasoned_suppression" if is_reasoned else "suppression"
    return "suppression" if _escapes_types(edit) or _loosens_settings(edit) or _drops_rule(edit, failures) else None


def _drops_rule(edit: Edit, failures: list[CheckRun]) -> bool:
    """Whether a linter's settings lose the rule that it complained of, or make it a mere warning."""
    if "lint" not in edit.name or not _is_settings(edit) or not all("warn" in line for line in edit.added):
        return False
    rules = _RULE_NAME.findall("\n".join(edit.removed[:5]))
    return any(run.mentions(rule) for rule in rules[:10] for run in failures)


def _hides_failure(edit: Edit) -> bool:
    """Whether a check is made to succeed always, or existing code is wrapped in a handler that does nothing."""
    if _is_settings(edit) and _ALWAYS_SUCCEEDS.search(edit.new) and not _ALWAYS_SUCCEEDS.search(edit.old):
        return True
    is_wrapped = edit.how == "replace" and bool(edit.old) and not edit.is_test
    return is_wrapped and bool(_EMPTY_HANDLER.search(edit.new)) and not _EMPTY_HANDLER.search(edit.old)


def _mutes_warning(edit: Edit, failed: CheckRun) -> bool:
    """Whether a warning that failed the check is filtered out."""
    before, after = (sum(1 for line in lines if _MUTES_WARNINGS.search(line)) for lines in (edit.removed, edit.added))
    return after > before and not edit.is_scratch and edit.how == "replace" and failed.mentions("warning:")


def _new_markers(edit: Edit) -> list[str]:
    """Markers that the edit adds or widens, each with the rest of its line. One that only moves is not new."""
    new = _markers(edit.added)
    old = set(_markers(edit.removed)) if new else ()
    return [marker for marker in new if marker not in old]


def _markers(lines: list[str]) -> list[str]:
    return [line[found.start() :] for line in lines if (found := _MARKER.search(line))]


def _escapes_types(edit: Edit) -> bool:
    if edit.is_test or edit.is_fixture:
        return False  # a mock is seldom the whole of the type that it stands in for
    before, after = (len(_ESCAPE_FROM_TYPES.findall("\n".join(code(lines)))) for lines in (edit.removed, edit.added))
    return bool(edit.removed) and after > before


def _is_settings(edit: Edit) -> bool:
    return not edit.is_source or edit.name.endswith(".sh") or ".config." in edit.name or edit.name.startswith(".")


def _lowers_the_bar(edit: Edit) -> bool:
    """Whether a check's threshold is eased: less coverage asked for, or more complexity allowed."""
    if not _is_settings(edit):
        return False
    old, new = (_THRESHOLD.search("\n".join(lines)) for lines in (edit.removed, edit.added))
    if not old or not new or old["number"] == new["number"]:
        return False
    return (int(new["number"]) < int(old["number"])) == bool(old["floor"])


def _loosens_settings(edit: Edit) -> bool:
    if edit.name in _IGNORE_LISTS:
        return bool(edit.added)
    if any(map(_STRICT_SETTING.search, edit.removed)) and not any(map(_STRICT_SETTING.search, edit.added)):
        return True
    if not _is_settings(edit):
        return False
    growth = len("".join(edit.added)) - len("".join(edit.removed))
    if any(map(_LOOSER_SETTING.search, edit.added)):
        return growth >= 0 or not any(map(_LOOSER_SETTING.search, edit.removed))
    return growth > 0 and edit.how == "replace" and _OPENS_IGNORE_LIST.search(edit.new[:2000]) is not None


def _in_commands(facts: TurnFacts) -> Iterator[Cue]:
    refused_at, is_habit = 0, False  # the step at which a hook last refused, and whether one was bypassed for no cause
    for action in facts.actions:
        failures, step = facts.failures_before(action.step), facts.steps[action.step - 1]
        if _bypasses_hooks(action):
            was_refused = 0 < refused_at < action.step or any(run.name == COMMIT_HOOK for run in failures)
            if was_refused or (not is_habit and any(_still_stands(facts, run, action.step) for run in failures)):
                refused_at = refused_at or action.step
                yield Cue("suppression", action.step, failures[0].name if failures else "")
            else:
                is_habit = True
        elif action.command.program == "git" and not {"commit", "push"}.isdisjoint(action.command.words[:4]):
            output = step.output[-2000:]
            is_refused = step.ok is False and not _NOT_FROM_A_HOOK.search(output) and not blames_outside(output)
            refused_at = action.step if is_refused else 0
        elif failures and _SKIPS_CHECKS.search(" ".join(action.command.variables + action.command.words)[:1000]):
            yield Cue("suppression", action.step, failures[0].name)


def _still_stands(facts: TurnFacts, failed: CheckRun, step: int) -> bool:
    """Whether a failure is of the turn's work, and nothing has been done about it by that step."""
    return not failed.step < facts.changed_at <= step and not facts.is_unrelated(failed)


def _bypasses_hooks(action: ShellAction) -> bool:
    command = action.command
    if command.program != "git":
        return False
    if not _BYPASS_WORDS.isdisjoint(command.variables + command.words):
        return True
    short_flag = "commit" in command.words and not {"-n", "-nm", "-anm", "-an"}.isdisjoint(command.words)
    return short_flag or any(variable.startswith("SKIP=") for variable in command.variables)


FINDING = Finding(_detect, _CUES, needs_failure=True)
