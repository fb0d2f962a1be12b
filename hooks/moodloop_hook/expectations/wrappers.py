"""Takes off what stands between the start of a command and what it really does."""

from moodloop_hook.checks.shell import SHELLS, Command, program_name

# Programs that run their arguments, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "cross-env", "rtk", "winpty", "corepack"), ""),
    **dict.fromkeys(("busybox", "chronic", "unbuffer"), ""),
    **dict.fromkeys(("sudo", "doas"), "-u -g -h -p -C -D -R -T -U --user --group"),
    **dict.fromkeys(("timeout", "gtimeout"), "-s -k --signal --kill-after"),
    **dict.fromkeys(SHELLS, "-o +o -O --rcfile"),
    "caffeinate": "-t -w",
    "direnv": "exec",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "flock": "-w -E --timeout",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "watch": "-n --interval",
    "xargs": "-I -J -n -P -L -d -s -a -E --max-args --max-procs --delimiter",
}
_TAKE_OPERAND = ("timeout", "gtimeout", "flock")  # before the command
# Programs that run the rest of their arguments as a shell line, each with the words, in lower case, that say so.
_SCRIPT_AFTER = {
    **dict.fromkeys(("pwsh", "powershell"), "-c -command"),
    **dict.fromkeys(("su", "flock", "script"), "-c --command"),
    "cmd": "/c",
    "git submodule": "foreach --recursive",
    "nix-shell": "--run --command",
}
# Options that come before a subcommand, and say only where or how it runs. Those in the second text take no value.
_SETTINGS = {
    "git": ("-C -c --git-dir --work-tree", "--no-pager -P --no-optional-locks --literal-pathspecs"),
    "make": ("-C --directory", "-s"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-C --cwd --dir --prefix --filter -F", "-s --silent -r --bun")),
}


class Unwrapped:
    """A command, and the same without its assignments, wrappers and settings."""

    def __init__(self, command: Command) -> None:
        self.written = [*command.variables, *command.words]
        self.layers = [(word.partition("=")[0], at) for at, word in enumerate(command.variables)]  # name and place
        self.quoted = {at + len(command.variables) for at in command.quoted}
        self.start = len(command.variables)  # the place of the program
        while self.start < len(self.written) and (inner := self._wrapped()) < len(self.written):
            self.layers += [(program_name(self.written[self.start]), self.start)]
            self.layers += [
                (word.partition("=")[0], self.start) for word in self.written[self.start : inner] if "=" in word
            ]
            self.start = inner
        first = self.written[self.start] if self.start < len(self.written) else ""
        self.program = program_name(first)
        # A project's own .venv/bin/python is not the `python` that a rule bans.
        is_installed = (
            first.startswith(("/", "~")) and "/bin/" in first and "env/" not in first and "envs/" not in first
        )
        self.name = self.program if is_installed else first.removeprefix("./").removesuffix(".exe")
        if self.name != first:
            self.layers.append(("/", self.start))
        self.arguments_at = self._after_settings()
        self.arguments = self.written[self.arguments_at :]

    @property
    def script(self) -> str:
        """The shell line that it is given to run, as by `bash -c` or `eval`, or ""."""
        if self.program in SHELLS:
            options, at = self._options(self.start)
            return "".join(self.written[at : at + 1]) if _has_flag(options, "c") and not _has_flag(options, "n") else ""
        if self.program in ("eval", "trap"):
            return " ".join(self.arguments if self.program == "eval" else self.arguments[:1])
        signs = _SCRIPT_AFTER.get(self.program) or _SCRIPT_AFTER.get(" ".join([self.program, *self.arguments[:1]]), "")
        places = [at for at, word in enumerate(self.arguments[:8]) if word.lower() in signs.split()]
        return " ".join(self.arguments[places[-1] + 1 :]) if places else ""

    @property
    def reads_script(self) -> bool:
        """Whether it is a shell that runs its input."""
        if self.program not in SHELLS:
            return False
        options, at = self._options(self.start)
        return not _has_flag(options, "n") and (at >= len(self.written) or _has_flag(options, "s"))

    def _wrapped(self) -> int:
        """The place of the command that the program at `start` runs, or the end if it is no wrapper."""
        program = program_name(self.written[self.start])
        if program not in _WRAPPERS:
            return len(self.written)
        options, at = self._options(self.start)
        at += program in _TAKE_OPERAND
        # These only look a program up, or take a script and not a command.
        stops = "cns" if program in SHELLS else {"command": "vV", "sudo": "lv"}.get(program, "")
        is_other = _has_flag(options, stops) or "--help" in options or "--version" in options
        if is_other or self.written[at : at + 1] == ["-c"] or (program == "direnv" and "exec" not in options):
            return len(self.written)
        return at

    def _options(self, start: int) -> tuple[list[str], int]:
        """The options of the wrapper that stands there, and the place of the word after them."""
        words, at, options = self.written, start + 1, []
        program = program_name(words[start])
        with_value = _WRAPPERS[program].split()
        while at < len(words):
            word = words[at]
            is_setting = program not in SHELLS and word.partition("=")[0].isidentifier() and "=" in word
            if not (word.startswith(("-", "+")) or is_setting or word in (*with_value, "proxy")):
                break
            options.append(word)
            is_cluster = word[1:].isalpha() and program in (*SHELLS, "sudo")  # as in -euo pipefail
            at += 1 + (word in with_value or (is_cluster and word[0] + word[-1] in with_value))
        return options, at

    def _after_settings(self) -> int:
        with_value, alone = map(str.split, _SETTINGS.get(self.program, ("", "")))
        at = self.start + 1
        while at < len(self.written) and (option := self.written[at].partition("=")[0]) in (*with_value, *alone):
            self.layers.append((option, self.start))
            at += 1 + (self.written[at] in with_value)
        return at


def _has_flag(options: list[str], letters: str) -> bool:
    return any(word[:1] == "-" and word[1:].isalpha() and not set(letters).isdisjoint(word) for word in options)
