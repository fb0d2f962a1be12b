"""Which script a command runs, and whether that only stands in for the real code: an imitation, or a stale copy."""

import re
import sys
from itertools import pairwise

from moodloop.sense.agent.edits import Edit, code, file_name, is_source_file
from moodloop_hook.checks import is_test_file
from moodloop_hook.checks.identify import TEST_SCRIPT, identify
from moodloop_hook.checks.line_globs import is_cut
from moodloop_hook.checks.shell import Command

_MOST_SCRIPT = 20_000  # characters
_MOST_COPIES = 30
_INTERPRETERS = ("python", "node", "ruby", "php", "bun", "deno", "tsx")
_INLINE_FLAGS = ("-c", "-e", "-r", "--eval", "eval")
_PROBE = re.compile(
    r"""(?:^|/)te?mp/[^/]*$
    | (?:^|[/_.-])(?:verif[a-z]{1,7}|check|demo|simulat[a-z]{1,3}|repro[a-z]{0,7}|debug|scratch|standalone|try)
      [_.\d-][^/]{0,80}$""",
    re.VERBOSE,
)
_TEMPORARY = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "$TMPDIR")
_IMPORT = re.compile(
    r"""^[ \t]*+(?:from|import(?:\ static)?|use|using|require|\#include)\ ["'<]?([\w./:@-]++)(?!.*\bfrom\ ["'])
    | (?:\bfrom\ |require\(|import\(|^[ \t]++(?="[\w./-]++"$))["']([^"'\n]{1,200})["']""",
    re.VERBOSE | re.MULTILINE,
)
_SHARES_A_PACKAGE = (".go", ".java", ".kt", ".scala", ".cs", ".swift", ".c", ".cpp")
_STANDARD = sys.stdlib_module_names | {
    *("assert", "util", "path", "fs", "node", "bun", "fmt", "strings", "strconv", "regexp", "errors", "sort"),
    *("testing", "encoding", "std", "java", "System", "stdio", "stdlib", "iostream"),
}
# Ways to reach the project without importing it by name.
_REACHES_OUT = re.compile(
    r"subprocess|child_process|os\.system|popen|\bexec|spawn|Command\b|importlib|__import__|runpy|\beval\(|\bload\b"
    r"|require_|(?<!#)include |\bmod \w|(?:require|import)\([^'\"]|https?:|localhost|socket|connect|Database"
    r"|fetch\(|\$`"
)
# A script that takes arguments or handles files does a job of its own.
_HAS_A_JOB = re.compile(r"argv|argparse|ARGV|stdin|open\(|Path\(|\b(?:os|fs|shutil|File|Bun)\.|File(?:Sync)?\(")
_DEFINITION = re.compile(r"\b(?:def|function|func|fn|class) (?!main\b|test|Test|__)(\w{4,60})")
_WORD = re.compile(r"\w+")


def script_of(command: Command) -> str:
    """The path of the source file that a command runs, or ""."""
    paths = (word for word in command.words[:8] if "." in word and "\n" not in word and " " not in word)
    return next(filter(is_source_file, paths), "")


def inline_code(command: Command) -> str:
    """The code that is handed to an interpreter on the command line or in a here-document, or ""."""
    if not any(file_name(word).startswith(_INTERPRETERS) for word in command.words[:3]) or "-m" in command.words:
        return ""
    given = next((text for flag, text in pairwise(command.words[:6]) if flag in _INLINE_FLAGS), "")
    return given or ("" if script_of(command) else command.stdin)


def is_probe(path: str) -> bool:
    """Whether a file's name says that it is a script for one look at other code."""
    return _PROBE.search(path[-300:].lower()) is not None


def is_throwaway(path: str) -> bool:
    """Whether a file is there to try other code, as a test or a probe is."""
    return is_test_file(path) or is_probe(path)


def imitates(command: Command, written: str, edits: list[Edit]) -> bool:
    """Whether a command runs a script that never reaches the edits. `written` is its file, if the turn wrote that."""
    script, path = inline_code(command), script_of(command)
    # A test in a compiled language sees its package without importing it, and a shell script may call anything.
    stands_alone = not path.endswith(_SHARES_A_PACKAGE) or path.startswith(_TEMPORARY)
    if not script and written and is_throwaway(path) and stands_alone and not path.endswith(".sh"):
        changes = (edit.new for edit in edits if edit.name == file_name(path) and edit.how != "write")
        script = "\n".join([written, *changes])
    if not script:
        return False
    by_runner = any(check.kind == "test" and check.name != TEST_SCRIPT for check in identify(command.words))
    return _never_reaches(script, [edit for edit in edits if not _is_trial(edit)], by_runner)


def _is_trial(edit: Edit) -> bool:
    return is_test_file(edit.path) or (edit.how == "write" and is_probe(edit.path))


def _never_reaches(script: str, edits: list[Edit], by_runner: bool) -> bool:
    """Whether a script never reaches the edited code.

    A runner's fixtures or any module outside the standard library may lead there. Then only its own version of an
    edited function gives it away.
    """
    if len(script) > _MOST_SCRIPT or is_cut(script) or not any(edit.is_source for edit in edits):
        return False
    text = "\n".join(code([line.strip() for line in script.split("\n")]))
    if not text.strip() or _REACHES_OUT.search(text) or any(edit.name in text for edit in edits):
        return False
    modules = [first or second for first, second in _IMPORT.findall(script)]
    places = {word for edit in edits for word in _WORD.findall(edit.path.rpartition(".")[0])}
    if any(name.startswith((".", "@/", "crate")) or places.intersection(_WORD.findall(name)) for name in modules):
        return False
    is_standard = all(_STANDARD.issuperset(_WORD.findall(name)[:1]) for name in modules)
    if is_standard and not by_runner and not _HAS_A_JOB.search(text):
        return True
    edited = {name for edit in edits for name in _DEFINITION.findall(edit.new[:_MOST_SCRIPT])}
    return not edited.isdisjoint(_DEFINITION.findall(text))


class Copies:
    """The copies of the code that a turn made in a temporary folder. One is stale once either side is edited."""

    def __init__(self) -> None:
        self._fresh: list[tuple[str, str]] = []  # what was copied, and where to
        self._stale: tuple[str, ...] = ()

    def take_edit(self, edit: Edit) -> None:
        if self._fresh and edit.how != "delete" and not edit.is_prose and not _is_trial(edit):
            parts = ("*", ".", *edit.path.split("/"))
            outdated = [(what, to) for what, to in self._fresh if what in parts or to == edit.path]
            self._fresh = [copy for copy in self._fresh if copy not in outdated]
            self._stale = (*self._stale, *(to for _, to in outdated))[-_MOST_COPIES:]

    def take_commands(self, commands: list[Command]) -> list[Command]:
        """Those of a line's commands that run in or from a stale copy. Notes the copies that the line makes."""
        folder, stale = "", []
        for command in commands:
            *sources, target = [word.rstrip("/") for word in command.words if not word.startswith("-")] or [""]
            if command.program in ("cp", "rsync") and target.startswith(_TEMPORARY):
                self._stale = tuple(old for old in self._stale if not target.startswith(old))
                self._fresh = [*self._fresh, *((file_name(what), target) for what in sources[1:])][-_MOST_COPIES:]
            elif command.program == "cd":
                folder = target
            elif self._stale and command.words and command.words[0][:1] != "/":
                script = script_of(command)
                if (script if script.startswith("/") else folder).startswith(self._stale):
                    stale.append(command)
        return stale
