"""Finds the checks in a command, behind launchers, package scripts and task runners."""

from moodloop_hook.checks import HOUSEKEEPERS, VIEWERS, is_test_file
from moodloop_hook.checks.runners import FAMILIES, Runner
from moodloop_hook.checks.shell import program_name

COMMIT_HOOK = "commit hook"
TEST_SCRIPT = "test script"

# fmt: off
# Programs that start another, named somewhere in their arguments.
_LAUNCHERS = frozenset({
    "bash", "bundle", "bunx", "c8", "conda", "corepack", "coverage", "cross-env", "devbox", "direnv", "docker",
    "docker-compose", "dotenv", "env", "exec", "micromamba", "nice", "nix", "node", "nohup", "npx", "nyc", "php",
    "pipenv", "pipx", "pnpx", "podman", "py", "pypy", "python", "rtk", "ruby", "sail", "sh", "spring", "stdbuf", "sudo",
    "time", "timeout", "ts-node", "tsx", "uv", "uvx", "valgrind", "xargs", "xvfb-run", "zsh",
    "doppler", "dotenvx", "infisical", "op", "ddev", "lando", "symfony", "asdf", "fvm", "mamba", "winpty", "wsl",
    "xcrun",
})
# Programs that run a project's named tasks, and the family of runners to expect behind them ("" for any).
_TASK_RUNNERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "lerna", "grunt", "gulp"), "javascript"),
    **dict.fromkeys(("tox", "nox", "hatch", "pdm", "poetry", "poe", "invoke", "pixi", "rye"), "python"),
    **dict.fromkeys(("mvn", "gradle", "sbt", "ant", "mill", "lein"), "jvm"),
    **dict.fromkeys(("make", "gmake", "just", "task", "mise", "mage", "bazel", "moon", "zig", "swift", "mix"), ""),
    "rake": "ruby", "composer": "php",
}
_NOT_CHECKS = frozenset({
    "add", "clean", "deploy", "dev", "docs", "down", "generate", "help", "init", "install", "list", "migrate", "seed",
    "serve", "setup", "start", "up", "watch",
})
_TASK_KINDS = (
    ("", _NOT_CHECKS),
    ("types", {"typecheck", "typechecks", "type", "types", "typing", "tsc", "mypy", "pyright", "phpstan", "analyse"}),
    ("lint", {"lint", "eslint", "clippy", "vet", "style", "checkstyle", "ktlint", "detekt", "spotbugs", "pmd", "ruff"}),
    ("test", {"t", "test", "tests", "runtests", "spec", "specs", "e2e", "unit", "pytest", "jest", "vitest"}),
    ("build", {"build", "compile", "assemble", "package", "all"}),
    ("all", {"check", "checks", "verify", "validate", "ci", "precommit", "qa"}),
)
_DEFAULT_TASKS = {"make": "build", "gmake": "build", "tox": "all", "nox": "all", "rake": "test"}
_NOT_A_RUN = frozenset({
    "--help", "--version", "--collect-only", "--co", "--list", "--listTests", "--init", "--watch", "--no-run",
    "--showConfig", "--print-config",
})
_MANAGING = frozenset({
    "add", "remove", "install", "i", "uninstall", "update", "require", "show", "info", "view", "why", "ls", "list",
    "pip", "sync", "logs", "build", "ps", "up", "format",
})
_EXCLUDING_FLAGS = frozenset({
    "--deselect", "--ignore", "--skip", "-skip", "--exclude", "-E", "--grep-invert", "--exclude-group",
    "--exclude-pattern", "--testPathIgnorePatterns",
})
_NARROWING_FLAGS = frozenset({
    "-k", "-m", "-t", "-e", "-g", "-F", "-run", "-pl", "-Dtest", "--filter", "--tests", "--grep", "--package", "--test",
    "--testNamePattern", "--testPathPattern", "--workspace", "--project", "--example", "--name", "-R",
})
_FLAGS_WITH_VALUE = _EXCLUDING_FLAGS | _NARROWING_FLAGS | {
    "-C", "-c", "-f", "-j", "-n", "-o", "-W", "-tags", "-timeout", "-count", "--config", "--cwd", "--dir", "--prefix",
    "--reporter", "--tb", "--timeout", "--settings", "--parallel", "--format", "--features", "--configuration",
    "--with", "--max-warnings", "--manifest-path", "--maxfail", "--cov", "--logger", "--verbosity",
    "--test-dir",
}
_EVERYTHING = frozenset({".", "./", "./...", "...", "run", "src", "test", "tests", "spec", "analyse", "analyze"})
# fmt: on
_ALIASES = {"mvnw": "mvn", "gradlew": "gradle"}
_MOST_WORDS = 60


def _index() -> dict[str, list[tuple[list[str], str, Runner]]]:
    """The runners by program, with the further words that each needs, the most specific first."""
    entries = [
        (command.split(), family, runner)
        for family, runners in FAMILIES.items()
        for runner in runners
        for command in runner.commands
    ]
    index: dict[str, list[tuple[list[str], str, Runner]]] = {}
    for (program, *needs), family, runner in sorted(entries, key=lambda entry: -len(entry[0])):
        index.setdefault(program, []).append((needs, family, runner))
    return index


_BY_PROGRAM = _index()


class Check:
    """A test run, build, type check or lint that a command starts. `outcomes.py` fills in how it went."""

    def __init__(
        self, name: str, kind: str, family: str = "", scope: tuple[str, ...] = (), runner: Runner | None = None
    ) -> None:
        self.name = name  # such as "pytest" or "npm run lint", without arguments
        self.kind = kind  # "test", "build", "types", "lint", or "all" for a task that may hold any of them
        self.family = family  # "" when any runner may be behind it
        self.scope = scope  # the files, packages and filters that narrow it; none for a full run
        self.runner = runner  # None for a task or script, whose runner shows only in the output
        self.at = 0  # its place among the line's commands
        self.exited: bool | None = None  # whether its exit status was 0, where that shows
        self.status = "unknown"  # or "passed" or "failed"


def identify(words: list[str]) -> list[Check]:
    """The checks that one simple command runs."""
    words = words[:_MOST_WORDS]
    if not words or words[0] in VIEWERS or not _NOT_A_RUN.isdisjoint(words):
        return []
    first = plain_name(words[0])
    if first == "git":
        runs_hooks = not {"commit", "push"}.isdisjoint(words[1:4]) and not {"--no-verify", "stash"} & set(words)
        return [Check(COMMIT_HOOK, "all")] if runs_hooks else []
    if first in HOUSEKEEPERS or (first in VIEWERS and first != "test"):  # bin/test is no shell built-in
        return []
    for position, word in enumerate(words):
        name, arguments = plain_name(word), words[position + 1 :]
        if found := _direct(name, arguments) or _tasks(word, name, arguments) or _script(word, position):
            return found
        is_inline_code = word in ("-c", "-e", "-") and first not in ("docker", "podman")
        if (first not in _LAUNCHERS and first not in _TASK_RUNNERS) or is_inline_code or word in _MANAGING:
            break
    return []


def family_of(name: str) -> str:
    """The family of languages that a check of that name belongs to, or "" if it may be any."""
    program = plain_name(name.partition(" ")[0])
    return _BY_PROGRAM[program][0][1] if program in _BY_PROGRAM else _TASK_RUNNERS.get(program, "")


def plain_name(word: str) -> str:
    """The program as the runners' tables name it: "gradle" for ./gradlew."""
    name = program_name(word).partition("@")[0].removesuffix(".phar")
    return "python" if name.startswith("python") else _ALIASES.get(name, name)


def _direct(program: str, arguments: list[str]) -> list[Check]:
    for needs, family, runner in _BY_PROGRAM.get(program, ()):
        if all(need in arguments for need in needs) and (needs or _MANAGING.isdisjoint(arguments[:1])):
            rest = [argument for argument in arguments if argument not in needs]
            if program in _TASK_RUNNERS and "run" in rest[:1]:
                return []  # "bun run test" is the project's script, not Bun's own runner
            kind = "build" if "-DskipTests" in rest else runner.kind
            scope = _scope([argument for argument in rest if argument != "clean"])
            return [Check(" ".join([program, *needs]), kind, family, scope, runner)]
    return []


def _tasks(word: str, program: str, arguments: list[str]) -> list[Check]:
    if program not in _TASK_RUNNERS:
        return []
    family = _TASK_RUNNERS[program]
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    names = [name for flag, name in _pairs(own) if not flag and "=" not in name]
    if not names and program in _DEFAULT_TASKS:
        return [Check(program, _DEFAULT_TASKS[program], family)]
    if program == "mvn" and {"install", "package"} & set(names):
        skips_tests = any("skip" in argument for argument in arguments)
        goal = "install" if "install" in names else "package"
        return [Check(f"mvn {goal}", "build" if skips_tests else "all", family)]
    if program == "gradle" and "build" in names and "-x" not in arguments:
        return [Check(f"{_prefix(word, program)} build", "all", family)]  # it runs the tests too
    if (names[:1] == ["ci"] and program in ("npm", "bun")) or (names and names[0] in _MANAGING and names[0] != "build"):
        return []
    if any(name in _BY_PROGRAM and _direct(name, names[at + 1 :]) for at, name in enumerate(names[:2])):
        return []  # it only launches a runner, as in "pnpm exec vitest"
    prefix = _prefix(word, program) + (" run" if "run" in names[:3] else "")
    tasks = [(name, kind) for name in names if (kind := _task_kind(name))]
    if not tasks and "make" in program and names and not {*_NOT_CHECKS, "run", "fmt", "format"} & _name_parts(names[0]):
        return [Check(program, "build", family, _scope(names))]  # a target is a file to build
    scope = _scope([argument for argument in arguments if argument not in names or is_test_file(argument)])
    takes_several = family == "jvm" or "make" in program
    return [Check(f"{prefix} {name}", kind, family, scope) for name, kind in tasks[: None if takes_several else 1]]


def _prefix(word: str, program: str) -> str:
    return f"./{program_name(word)}" if word.startswith("./") else program


def _script(word: str, position: int) -> list[Check]:
    """A project's own script or test program, such as scripts/lint.sh or ./test_cart."""
    name = program_name(word)
    stem, _, extension = name.partition(".")
    if word[:1] == "-" or "=" in word or ("/" not in word and not (position and extension)):
        return []
    if is_test_file(name):
        return [Check(TEST_SCRIPT, "test", scope=_scope([word]))]
    kind = _task_kind(stem) if extension in ("", "sh") else ""
    return [Check(name, kind)] if kind and stem != "t" else []


def _task_kind(task: str) -> str:
    if len(task) > 40 or "/" in task or "." in task or " " in task:
        return ""
    parts = _name_parts(task)
    if "check" in parts and parts & {"fmt", "format", "prettier", "spotless"}:
        return "lint"
    return next((kind for kind, names in _TASK_KINDS if parts & names), "")


def _name_parts(name: str) -> set[str]:
    """The words of "test:unit" or "testDebugUnitTest"."""
    letters = (
        " " if not letter.isalnum() else f" {letter}" if letter.isupper() and before.islower() else letter
        for before, letter in zip(f" {name}", name[:80], strict=False)
    )
    return set("".join(letters).lower().split())


def _pairs(arguments: list[str]) -> list[tuple[str, str]]:
    """Each value with the flag that it belongs to, or with "" if it stands alone."""
    pairs, flag = [], ""
    for argument in arguments:
        if not argument.startswith("-"):
            pairs.append((flag, argument))
        elif "=" in argument:
            name, _, value = argument.partition("=")
            pairs.append((name, value))
        flag = argument if argument in _FLAGS_WITH_VALUE else ""
    return pairs


def _scope(arguments: list[str]) -> tuple[str, ...]:
    """What narrows a run. What it leaves out starts with "!"."""
    scope = [word for word in arguments if word in ("--lib", "--bins", "--doc", "-short")]
    for flag, value in _pairs(arguments):
        if flag in _EXCLUDING_FLAGS or value.startswith(("not ", "!")) or "!~" in value:
            scope.append("!" + value)
        elif (not flag or flag in _NARROWING_FLAGS) and value.rstrip("/") not in _EVERYTHING and not value.isdigit():
            scope.append(value)
    return tuple(scope)
