"""Takes a tool call apart into the commands that it runs and the files that it edits."""

import os

from moodloop_hook.checks.shell import Command, parse
from moodloop_hook.events import ToolCall
from moodloop_hook.expectations.spellings import Run

_DEEPEST = 4  # shells in shells
_FILE_TOOLS = ("sed", "gsed", "perl", "tee", "patch", "apply_patch", "rm", "unlink", "mv", "cp")
_WRITERS = (*_FILE_TOOLS, "git apply", "git rm", "git mv", "python", "node", "ruby", "php", "bun -e", "uv run python")
# After one of these, what follows an && is taken to have run, even if the line failed.
_SELDOM_FAIL = (
    *_FILE_TOOLS,
    *("cd", "pushd", "export", "set", "source", ".", "mkdir", "touch", "sleep", "git add"),
    *("echo", "printf", "cat", "ls", "pwd", "head", "tail", "git status", "git log", "git diff --stat"),
)


class Act:
    """One command, or one edit of one file."""

    def __init__(self, run: Run | None = None, path: str = "", added: str = "", cwd: str = "") -> None:
        self.run = run
        self.command = run.text if run else ""  # without leading assignments and wrappers
        self.path = path
        self.added = added  # the lines that the edit adds
        self.cwd = cwd  # the session's, which tells where the project is
        self.folder: str | None = None  # where the shell was when it ran the command, if that can be told
        self.is_elsewhere = False  # than where the expectation holds, so it calls for nothing
        self.is_doubtful = False  # the line failed, perhaps before it got here
        self.is_incidental = False  # a program's output is kept, or something is cleared away
        self.ran_checks = False  # through a git hook, so it cannot be told which
        self.met: dict[tuple[object, ...], bool | None] = {}  # by condition, since many expectations share one


def acts_of(call: ToolCall, cwd: str) -> list[Act]:
    """What the call does, in order."""
    folder = os.path.join(cwd, call.cwd) if call.cwd else cwd
    line = _Line(cwd, call.output or "")
    if call.command:
        line.take(parse(call.command), folder, failed=call.ok is False)
        for act in line.acts if call.ran_git_hook else ():
            act.ran_checks = act.command.startswith(("git commit", "git push"))
    texts: dict[str, tuple[list[str], list[str]]] = {}  # a line may move from one place in a file to another
    for path, old, new in call.edits if call.ok is not False else ():
        olds, news = texts.setdefault(_joined(folder, path), ([], []))
        olds.append(old)
        news.append(new)
    edits = (Act(None, path, _added("\n".join(olds), "\n".join(news)), cwd) for path, (olds, news) in texts.items())
    return [*line.acts, *edits]


def only_in(text: str, other: str) -> list[str]:
    """The lines of the text that the other lacks. One that has only moved or been indented is not among them."""
    counts: dict[str, int] = {}
    for line in map(str.strip, other.split("\n")):
        counts[line] = counts.get(line, 0) + 1
    lines = []
    for line in text.split("\n"):
        if counts.get(bare := line.strip()):
            counts[bare] -= 1
        elif bare:
            lines.append(line.removesuffix("\r"))
    return lines


def _added(old: str, new: str) -> str:
    return "\n".join(only_in(new, old))


def _joined(folder: str, path: str) -> str:
    path = os.path.expanduser("~") + path[1:] if path.partition("/")[0] == "~" else path
    return os.path.normpath(os.path.join(folder, path))


class _Line:
    """Collects the acts of a shell line, and follows its variables and its `cd`."""

    def __init__(self, cwd: str, output: str) -> None:
        self.acts: list[Act] = []
        self._cwd, self._output = cwd, output
        self._variables = {"HOME": "~", "PWD": "."}

    def take(self, commands: list[Command], folder: str | None, depth: int = 0, *, failed: bool = False) -> None:
        """`folder` is None after a `cd` to somewhere unknown."""
        runs = [Run(command) for command in commands]
        folders: dict[tuple[int, ...], str | None] = {(): folder}  # by subshell
        doubt_from = self._first_in_doubt(runs) if failed else len(runs)
        is_skipped, left = False, None  # the folder that the last `cd` left
        for at, run in enumerate(runs):
            command, before, first = run.command, runs[at - 1] if at else None, len(self.acts)
            if before:
                before.next = run
                is_skipped = (before.text, before.command.joiner) in (("false", "&&"), ("true", "||")) or (
                    is_skipped and before.command.joiner in ("&&", "|") and runs[at - 2].text != "true"
                )
            if is_skipped:
                continue
            inside = command.subshells
            here = next(folders[inside[:size]] for size in range(len(inside), -1, -1) if inside[:size] in folders)
            piped_from = before.command if before and before.command.joiner == "|" else None
            self._take_run(run, piped_from, here, depth, failed=failed and at == len(runs) - 1)
            if run.bare.program in ("cd", "pushd", "popd"):
                place = next((one for one in run.bare.arguments if one != "--"), "$")
                is_back = place == "-" or run.bare.program == "popd"
                folders[inside], left = left if is_back else self._path(place, here), here
            for act in self.acts[first:] if at >= doubt_from else ():
                act.is_doubtful = True

    def _first_in_doubt(self, runs: list[Run]) -> int:
        """The place of the first command that a failed line may not have reached: in `test && push`, the push."""
        start = len(runs) - 1
        while start > 0 and runs[start - 1].command.joiner in ("&&", "|"):
            start -= 1
        for at, run in enumerate(runs[start:], start + 1):
            complained = ("fatal:" if run.bare.program == "git" else f"{run.bare.program}:") in self._output[-2000:]
            seldom_fails = any(f"{run.text} ".startswith(f"{one} ") for one in _SELDOM_FAIL)
            is_safe = not run.text or (seldom_fails and not complained)
            if run.command.joiner == "&&" and not is_safe:
                return at
        return len(runs)

    def _take_run(self, run: Run, piped_from: Command | None, folder: str | None, depth: int, *, failed: bool) -> None:
        command, bare = run.command, run.bare
        for inner in command.substitutions:
            self.take(inner, folder, depth)
        if bare.program in ("for", "select"):  # its first value stands for all
            self._variables[" ".join(bare.arguments[:1])] = self._expanded(" ".join(bare.arguments[2:3]) or "$")
            return
        for word in bare.arguments if bare.program == "export" else () if command.words else command.variables:
            self._variables[word.partition("=")[0]] = self._expanded(word.partition("=")[2])
        # Edits come first, so that a check which writes a log has still followed the last edit.
        if not failed and (run.text.startswith(_WRITERS) or command.target not in ("", "/dev/null")):
            self._take_edits(run, piped_from, folder)
        if run.text:
            self.acts.append(Act(run))
            self.acts[-1].folder = folder
        if depth < _DEEPEST:
            self.take(_handed_on(run, piped_from), folder, depth + 1, failed=failed)

    def _take_edits(self, run: Run, piped_from: Command | None, folder: str | None) -> None:
        from moodloop_hook.shell_edits import edits_of, printed_by

        bare, command = run.bare, Command()
        words = bare.arguments[1:] if bare.program == "uv" else [bare.program, *bare.arguments]
        vars(command).update(vars(run.command), program="".join(words[:1]), words=words)
        if bare.program == "git" and "-C" in bare.written[bare.start : bare.arguments_at - 1]:
            folder = self._path(bare.written[bare.written.index("-C", bare.start) + 1], folder)
        for edit in edits_of(command, printed_by(piped_from) if piped_from else ""):
            if edit.how != "guess" and (path := self._path(edit.path, folder)):
                act = Act(None, path, _added(edit.old, edit.new), self._cwd)
                is_tidying = edit.how == "delete" and (" -r" in run.text or path.endswith((".log", ".lock", ".bak")))
                act.is_incidental = edit.how == "output" or is_tidying
                self.acts.append(act)

    def _path(self, word: str, folder: str | None) -> str | None:
        """The path that a word stands for, or None if only running the line would tell."""
        path = self._expanded(word)
        if path in ("", "-", "+") or path.startswith(("$", "`", "{}", "<(")):
            return None
        return None if folder is None and not path.startswith(("/", "~")) else _joined(folder or "", path)

    def _expanded(self, word: str) -> str:
        """The word with the value of a variable that it starts with."""
        head, slash, rest = word.partition("/")
        if head == "$(git rev-parse --show-toplevel)":
            from moodloop_hook.project import checkout_of

            return (checkout_of(self._cwd) or self._cwd or ".") + slash + rest
        return self._variables.get(head[1:].strip("{}"), head) + slash + rest if head[:1] == "$" else word


def _handed_on(run: Run, piped_from: Command | None) -> list[Command]:
    """The commands that it has a shell, or `find`, run."""
    bare = run.bare
    if bare.program == "find" and (flags := {"-exec", "-execdir"}.intersection(bare.arguments)):
        command, given = Command(), bare.arguments
        name = given[given.index("-name") + 1] if "-name" in given[:-1] else "*"
        words = given[min(map(given.index, flags)) + 1 :]
        # One path stands for all the files. What `find` removes is mostly litter, so only an edit in place counts.
        found = f"{given[0]}/{name}" if {"sed", "perl"}.intersection(words[:1]) else "{}"
        command.words = [found if word == "{}" else word for word in words if word not in ("+", ";")]
        command.quoted = {at for at, word in enumerate(command.words) if " " in word}
        return [command]
    script = bare.script
    if not script and bare.reads_script:
        from moodloop_hook.shell_edits import printed_by

        script = run.command.stdin or (printed_by(piped_from) if piped_from else "")
    return parse(script) if script else []
