"""Writes a command out for a pattern to search.

The plain spelling has no assignments, wrappers, redirections or pipes, and its quoted text is blanked. A pattern gets
to see one of those only by naming it: `^sudo `, `pytest.*\\| tail`, `^git commit.*Signed-off-by`.
"""

from moodloop_hook.checks.shell import Command
from moodloop_hook.expectations.wrappers import Unwrapped

Spelling = tuple[str, str]  # a text, and the same with NUL for each character of mere text, where no match may begin

# fmt: off
# Programs whose arguments are all mere text, quoted or not.
_TAKE_TEXT = frozenset({
    "echo", "printf", ":", "grep", "egrep", "fgrep", "rg", "ag", "ack", "pgrep", "pkill", "which", "whereis", "type",
    "command", "hash", "man", "help", "alias", "test", "[", "[[", "git grep",
})
_BEFORE_TEXT = frozenset({"-m", "-am", "--message", "--grep", "--title", "--body"})
# A command that holds one of these may be launching whatever follows it.
_LAUNCHERS = frozenset({"npx", "bunx", "pnpx", "uvx", "exec", "run", "-m", "dlx", "--"})
# fmt: on
_SUBCOMMANDS = {"git": 1, "gh": 2}
_LONGEST_WORD = 2000
LONGEST_CHAIN = 8
_MOST_LAUNCHED = 12  # words


def plain_words(pattern: str) -> list[str]:
    """The words of a pattern, in order, each with any dashes in front."""
    for escape in ("\\b", "\\s", "\\S", "\\w", "\\d"):
        pattern = pattern.replace(escape, " ")
    return "".join(sign if sign.isalnum() or sign in "-_" else " " for sign in pattern).split()


class Run:
    """One command of a line."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.bare = bare = Unwrapped(command)
        self.next: Run | None = None  # the one after it
        self.text = " ".join([bare.name, *bare.arguments]).strip()
        self._subject = [bare.program, *bare.arguments[: _SUBCOMMANDS.get(bare.program, 0)]]
        self._written: dict[tuple[int | None, bool, bool], Spelling] = {}

    def spellings(self, pattern: str, *, generous: bool = False) -> list[Spelling]:
        """The ways to write it that the pattern is tried on. `generous` adds `pytest` for `uv run pytest`."""
        starts: list[int | None] = [*self._named_layers(pattern)]
        # A pattern that names a wrapper to make an exception of it must not see the command without.
        starts = starts[:1] if starts and ("(?!" in pattern or "(?<!" in pattern) else [None, *starts]
        found = [self._chain(pattern, start) for start in starts]
        return found + _launched(*self._chain(pattern, None)) if generous else found

    def _named_layers(self, pattern: str) -> list[int]:
        """Where each wrapper, assignment or setting that the pattern names begins."""
        named = [(name, at) for name, at in self.bare.layers if name in pattern]
        # A short name must stand free, as `sh` does not in "stash".
        return [at for name, at in named if len(name) > 4 or name == "/" or name in plain_words(pattern)]

    def _chain(self, pattern: str, start: int | None) -> Spelling:
        """It, and the commands that follow by a joiner which the pattern names, unless as a way to say "the start"."""
        text, marked = self._alone(pattern, start)
        if "^|" in pattern or "|^" in pattern or "$|" in pattern or "|$" in pattern:
            return text, marked
        named = {"|": "\\|" in pattern or "[|]" in pattern, "&&": "&&" in pattern}
        run = self
        for _ in range(LONGEST_CHAIN):
            if not (run.next and named.get(joiner := run.command.joiner)):
                break
            run = run.next
            more = run._alone(pattern, next(iter(run._named_layers(pattern)), None))
            text, marked = f"{text} {joiner} {more[0]}", f"{marked} {joiner} {more[1]}"
        return text, marked

    def _alone(self, pattern: str, start: int | None) -> Spelling:
        key = (start, self._subject[-1] in pattern, ">" in pattern or "<<" in pattern)
        if key not in self._written:
            self._written[key] = self._write(*key)
        return self._written[key]

    def _write(self, start: int | None, shows_text: bool, shows_redirections: bool) -> Spelling:
        bare = self.bare
        shown = [bare.name] if start is None else []
        marked = list(shown)
        for at in range(bare.arguments_at if start is None else start, len(bare.written)):
            word = " ".join(bare.written[at][:_LONGEST_WORD].split())
            marked.append("\0" * len(word) if self._is_text(at) else word)
            if marked[-1] != word and (" " in word or bare.written[at - 1] in _BEFORE_TEXT):
                word = f" {word}".replace(" --", " \0\0").replace(" -", " \0")[1:]  # an option there is only spoken of
            shown.append(word if shows_text else marked[-1])
        ending = self.command.redirections if shows_redirections else []
        return " ".join([*shown, *ending]), " ".join([*marked, *ending])

    def _is_text(self, at: int) -> bool:
        bare, word = self.bare, self.bare.written[at]
        if at < bare.arguments_at + len(self._subject) - 1:
            return " " in word
        if " ".join(self._subject) in _TAKE_TEXT:
            return True
        if bare.program in _SUBCOMMANDS and bare.written[at - 1] in _BEFORE_TEXT and "branch" not in self._subject:
            return True
        return at in bare.quoted and not (word.startswith("-") and word.replace("-", "").isalnum())


def _launched(text: str, marked: str) -> list[Spelling]:
    """It without its program's folder, and each command that a launcher in it may be running."""
    words = text.split(" ", _MOST_LAUNCHED)
    places = [words[0].rfind("/") + 1]
    if not {"git", "gh", "install", "add"}.intersection(words):
        launcher = next((at for at, word in enumerate(words) if word in _LAUNCHERS), len(words))
        places += [len(" ".join(words[:at])) + 1 for at in range(launcher + 1, len(words)) if words[at - 1] != "--with"]
    return [(text[at:], marked[at:]) for at in places if at]
