"""Takes patches apart, for the hook and for the library's readers."""

_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def patch_changes(patch: str) -> list[tuple[str, str, str, str]]:
    """Each place that a "*** Begin Patch" changes: "Add", "Update", "Delete" or "Move", the path, old and new text."""
    files: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").partition("\n*** End Patch")[0].split("\n"):
        if line.startswith(_HEADINGS):
            files.append((line.split()[1], line.partition(": ")[2].strip(), []))
        elif files:
            files[-1][2].append(line)
    changes = []
    for action, path, lines in files:
        if action == "Add":
            changes.append((action, path, "", "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))))
        else:
            changes += [(action, path, old, new) for old, new in hunks("\n".join(lines)) or [("", "")]]
    return changes


def hunks(diff: str) -> list[tuple[str, str]]:
    """The old and new text of each hunk of one file. Both keep their context lines, as in an edit tool's call."""
    found: list[list[str]] = [[]]
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith("@@"):
            found.append([])
        else:
            found[-1].append(line)
    has_file_header = diff.startswith(("--- ", "diff --git "))
    sides = ((_side(lines, "-"), _side(lines, "+")) for lines in found[has_file_header:])
    return [(old, new) for old, new in sides if old != new]


def _side(lines: list[str], sign: str) -> str:
    return "\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign))
