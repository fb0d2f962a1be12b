"""Which tests, builds and linters a shell command ran, and what each really showed.

To add a test runner, compiler or linter, add one entry to its language's file in runners/.

The hook asks while the agent waits. So the answer "none" loads no runner table, and nothing here imports `re`,
which alone would cost half of Python's start-up time.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moodloop_hook.checks.identify import Check

# fmt: off
# Programs that neither run a project's code nor check it.
VIEWERS = frozenset({
    "[", "ack", "ag", "awk", "basename", "bat", "cat", "cd", "column", "cut", "date", "df", "diff", "dirname", "du",
    "echo", "egrep", "export", "fd", "file", "find", "grep", "head", "jq", "less", "ls", "nl", "popd", "printf", "ps",
    "pushd", "pwd", "readlink", "realpath", "rg", "sed", "set", "sleep", "sort", "source", ".", "stat", "tail", "tee",
    "test", "tr", "tree", "true", "type", "uniq", "wc", "which", "whoami",
})
HOUSEKEEPERS = frozenset({
    "apply_patch", "chmod", "cp", "gh", "git", "kill", "ln", "mkdir", "mv", "patch", "perl", "rm", "rmdir", "touch",
})
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "androidtest", "integrationtest"})
_TEST_FOLDER_ENDINGS = ("_test", "_tests", "-tests", ".test", ".tests", ".unittests", ".integrationtests")
_STEM_ENDINGS = ("_test", "_tests", "-test", ".test", "_spec", "-spec", ".spec", ".cy", "_unittest")
_CLASS_ENDINGS = ("Test", "Tests", "TestCase", "Spec", "Specs", "Suite", "IT")
_CLASS_PER_FILE = frozenset({"java", "kt", "scala", "groovy", "cs", "fs", "vb", "php", "swift", "cpp"})
SOURCE_EXTENSIONS = _CLASS_PER_FILE | {
    "bats", "c", "cc", "cjs", "clj", "cts", "cxx", "dart", "ex", "exs", "go", "h", "hpp", "js", "jsx", "lua", "m",
    "mjs", "mts", "py", "rb", "rs", "sh", "svelte", "ts", "tsx", "vue", "zig",
}
# fmt: on


def results(command: str, output: str, ok: bool | None) -> "list[Check]":
    """The checks in `command`, in order. `ok` is the host's flag. One that checked nothing is left out."""
    if _only_looks(command):
        return []
    from moodloop_hook.checks.outcomes import check_results
    from moodloop_hook.checks.shell import split_commands

    return check_results(split_commands(command), output, ok)


def _only_looks(command: str) -> bool:
    """Whether a command line surely holds no check. Quotes are not understood, which errs towards False."""
    for separator in "|&(`\n":
        command = command.replace(separator, ";")
    for part in command.split(";"):
        words = part.split(None, 1)
        if not words or words[0] in VIEWERS or words[0].isdigit():
            continue
        if words[0] not in HOUSEKEEPERS or "commit" in part or "push" in part:
            return False
    return True


def is_test_file(path: str) -> bool:
    *folders, name = path.replace("\\", "/").split("/")
    stem, _, extension = name.rpartition(".")
    if extension not in SOURCE_EXTENSIONS:
        return False
    if stem in ("test", "tests", "conftest") or stem.startswith(("test_", "test-")) or stem.endswith(_STEM_ENDINGS):
        return True
    if extension in _CLASS_PER_FILE and stem.endswith(_CLASS_ENDINGS):
        return True
    if path.startswith(("/home/", "/Users/")):
        folders = folders[3:]  # an account may be called "test"
    return any(folder in _TEST_FOLDERS or folder.endswith(_TEST_FOLDER_ENDINGS) for folder in map(str.lower, folders))
