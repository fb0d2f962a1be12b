"""Programs that neither run a project's code nor check it."""

# fmt: off
VIEWERS = frozenset({
    "[", "ack", "ag", "awk", "basename", "bat", "cat", "cd", "column", "cut", "date", "df", "diff", "dirname", "du",
    "echo", "egrep", "export", "fd", "file", "find", "grep", "head", "jq", "less", "ls", "nl", "popd", "printf", "ps",
    "pushd", "pwd", "readlink", "realpath", "rg", "sed", "set", "sleep", "sort", "source", ".", "stat", "tail", "tee",
    "test", "tr", "tree", "true", "type", "uniq", "wc", "which", "whoami",
})
HOUSEKEEPERS = frozenset({
    "apply_patch", "chmod", "cp", "gh", "git", "kill", "ln", "mkdir", "mv", "patch", "perl", "rm", "rmdir", "touch",
})
# fmt: on


def only_looks(command: str) -> bool:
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
