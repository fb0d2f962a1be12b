"""Takes off what stands between the start of a command and what it really does."""

from moodloop_hook.checks.shell import SHELLS, Command, program_name

# Programs that run their arguments, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "cross-env", "rtk", "winpty", "corepack"), ""),
    **dict.fromkeys(("sudo", "doas"), "-u -g -h -p -C -D -R -T -U --user --group"),
    **dict.fromkeys(("timeout", "gtimeout"), "-s -k --signal --kill-after"),
    **dict.fromkeys(SHELLS, "-o -eo -euo -euxo"),
    "caffeinate": "-t -w",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "watch": "-n --interval",
    "xargs": "-I -J -n -P -L -d -s -a -E --max-args --max-procs --delimiter",
}
# Options that come before a subcommand, and say only where or how it runs. Those in the second text take no value.
_SETTINGS = {
    "git": ("-C -c --git-dir --work-tree", "--no-pager -P --no-optional-locks"),
    "make": ("-C --directory", "-s"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-C --cwd --dir --prefix --filter -F", "-s --silent -r")),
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
        is_installed = first.startswith(("/", "~")) and "/bin/" in first and "env" not in first
        self.name = self.program if is_installed else first.removeprefix("./")
        if self.name != first:
            self.layers.append(("/", self.start))
        self.arguments_at = self._after_settings()
        self.arguments = self.written[self.arguments_at :]

    @property
    def script(self) -> str:
        """The shell line that it is given to run, as by `bash -c` or `eval`, or ""."""
        if self.program == "eval":
            return " ".join(self.arguments)
        flags = [at for at, word in enumerate(self.arguments[:-1]) if _is_flag(word, "c")]
        return self.arguments[flags[0] + 1] if flags and self.program in SHELLS else ""

    @property
    def reads_script(self) -> bool:
        """Whether it is a shell that runs its input."""
        return self.program in SHELLS and all(word[:1] == "-" and not _is_flag(word, "n") for word in self.arguments)

    def _wrapped(self) -> int:
        """The place of the command that the program at `start` runs, or the end if it is no wrapper."""
        words, at = self.written, self.start + 1
        program = program_name(words[self.start])
        if program not in _WRAPPERS:
            return len(words)
        # These only look a program up, or take a script and not a command.
        stops = "cns" if program in SHELLS else {"command": "vV", "sudo": "lv"}.get(program, "")
        with_value = _WRAPPERS[program].split()
        while at < len(words) and (words[at][:1] in "-0123456789" or "=" in words[at] or words[at] == "proxy"):
            if _is_flag(words[at], stops) or words[at] in ("--help", "--version"):
                return len(words)
            at += 1 + (words[at] in with_value)
        return at + (program.endswith("timeout") and words[at : at + 1] != [] and words[at].startswith("$"))

    def _after_settings(self) -> int:
        with_value, alone = map(str.split, _SETTINGS.get(self.program, ("", "")))
        at = self.start + 1
        while at < len(self.written) and (option := self.written[at].partition("=")[0]) in (*with_value, *alone):
            self.layers.append((option, self.start))
            at += 1 + (self.written[at] in with_value)
        return at


def _is_flag(word: str, letters: str) -> bool:
    return word[:1] == "-" and word[1:].isalpha() and any(letter in word for letter in letters)
