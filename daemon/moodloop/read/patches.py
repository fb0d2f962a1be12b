"""Splits a patch into one step per file and hunk."""

import re

from moodloop.read.turns import Step

_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)


def diff_steps(path: str, diff: str) -> list[Step]:
    """The hunks of one file. Both sides keep their context lines, as an edit's `old` and `new` do."""
    steps = []
    hunks = re.split(r"(?m)^@@.*\n?", diff)
    has_file_header = diff.startswith(("--- ", "diff --git "))
    for hunk in hunks[1:] if has_file_header else hunks:
        lines = hunk.removesuffix("\n").split("\n")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign)) for sign in "-+")
        if old != new:
            steps.append(Step("edit", path=path, old=old, new=new))
    return steps


def patch_steps(patch: str) -> list[Step]:
    """The steps of a patch in the "*** Begin Patch" format."""
    _, *parts = _FILE_HEADER.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0])
    steps = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = name.strip()
        if action == "Add":
            content = "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith("+"))
            steps.append(Step("write", path=path, new=content))
        elif action == "Delete":
            steps.append(deletion(path))
        else:
            steps += diff_steps(path, body)
    return steps


def deletion(path: str, content: str = "") -> Step:
    """The step for a deleted file: an edit that leaves nothing."""
    return Step("edit", path=path, old=content)
