"""Edits made through the shell: sed, redirections, patches, inline scripts, rm, mv and cp."""

from moodloop_hook.checks.shell import Command

_INTERPRETERS = ("python", "node", "ruby", "php", "bun")
_PRINTERS = ("cat", "echo", "printf", "", ":")
_SIGNS_OF_WRITING = ("rite", "file_put_contents", "open(")


class ShellEdit:
    """A change to a file. `path` is as the command has it, and "" if the command does not say where.

    `how` is "replace", "write" (the whole file), "delete", "cut" (lines go, unseen) or "blind" (nothing is seen).
    Three more are blind too: "into" (moved or copied into a folder), "output" (of a program) and "guess" (the script
    names the file, but may be writing another).
    """

    def __init__(self, path: str, old: str = "", new: str = "", how: str = "replace") -> None:
        self.path, self.old, self.new, self.how = path, old, new, how


def edits_of(command: Command, piped_in: str) -> list[ShellEdit]:
    """The edits that one command makes. `piped_in` is the text that the command before it in a pipe gives it."""
    given = command.stdin or piped_in
    edits = _by_program(command, given)
    if not command.target or _is_device(command.target):
        return edits
    if command.program not in _PRINTERS:
        return [*edits, ShellEdit(command.target, how="output")]
    return [ShellEdit(command.target, "", given or printed_by(command), "replace" if command.appends else "write")]


def printed_by(command: Command) -> str:
    """The text that a command prints, where the line itself shows it."""
    if command.program in ("echo", "printf"):
        words = (word for word in command.words[1:] if not word.startswith("-") or " " in word)  # "- an item" is text
        return " ".join(words).replace("\\n", "\n")
    return command.stdin if command.program == "cat" else ""


def script_edits(script: str) -> list[ShellEdit]:
    """The edits of a script that reads a file, replaces some text and writes it back."""
    if not any(sign in script for sign in _SIGNS_OF_WRITING):
        return []
    from moodloop_hook.edit_scripts import program_edits

    return program_edits(script)


def _by_program(command: Command, given: str) -> list[ShellEdit]:
    program, arguments = command.program, command.words[1:]
    if program == "git" and arguments:
        program, arguments = arguments[0], arguments[1:]
    operands = [argument for argument in arguments if not argument.startswith("-")]
    if program in ("sed", "gsed", "perl") and any(map(_means_in_place, arguments)):
        from moodloop_hook.edit_scripts import sed_edits

        return sed_edits(arguments)
    if program in ("patch", "apply", "apply_patch") and not {"--check", "--dry-run"}.intersection(arguments):
        return _patch(given or "\n".join(operands)) or [ShellEdit("", how="blind")]
    if program in ("rm", "unlink") and "--cached" not in arguments:
        return [ShellEdit(path, how="delete") for path in operands]
    if program == "find" and "-delete" in arguments:
        return [ShellEdit(name, how="delete") for name in operands[-1:]]
    if program in ("mv", "cp") and len(operands) > 1 and "-t" not in arguments:
        return _moved(program, operands[:-1], operands[-1])
    if program == "tee":
        how = "output" if not given else "replace" if "-a" in arguments else "write"
        return [ShellEdit(path, "", given, how) for path in operands if not _is_device(path)]
    return script_edits(given or " ".join(arguments)) if program.startswith(_INTERPRETERS) else []


def _is_device(path: str) -> bool:
    return path.startswith(("/dev/", ">(")) and not path.startswith("/dev/shm/")


def _means_in_place(word: str) -> bool:
    return word.startswith("--in-place") or (word.startswith("-") and word[1:6].lstrip("07Enprz").startswith("i"))


def _moved(program: str, sources: list[str], destination: str) -> list[ShellEdit]:
    gone = [ShellEdit(source, how="delete") for source in sources if program == "mv"]
    if len(sources) == 1 and destination.rpartition("/")[2] not in ("", ".", ".."):
        return [*gone, ShellEdit(destination, how="blind")]
    names = (source.rstrip("/").rpartition("/")[2] for source in sources)
    return [*gone, *(ShellEdit(f"{destination.rstrip('/')}/{name}", how="into") for name in names)]


def _patch(text: str) -> list[ShellEdit]:
    """One edit for each file."""
    from moodloop_hook.patches import patch_changes

    edits: dict[str, ShellEdit] = {}
    for action, path, old, new in patch_changes(text) or _diff_changes(text):
        if path in edits:
            edits[path].old += f"\n{old}"
            edits[path].new += f"\n{new}"
        else:
            edits[path] = ShellEdit(path, old, new, "delete" if action == "Delete" else "replace")
    return list(edits.values())


def _diff_changes(diff: str) -> list[tuple[str, str, str, str]]:
    """As `patch_changes`, for a unified diff."""
    from moodloop_hook.patches import hunks

    changes = []
    for part in f"\n{diff}".split("\n--- ")[1:]:
        before, after, body = [*part.split("\n", 2), "", ""][:3]
        old_path, path = (line.removeprefix("+++ ").partition("\t")[0].strip() for line in (before, after))
        if path == "/dev/null":
            changes.append(("Delete", old_path.removeprefix("a/"), "", ""))
        elif after.startswith("+++ "):
            changes += [("Update", path.removeprefix("b/"), old, new) for old, new in hunks(body)]
    return changes
