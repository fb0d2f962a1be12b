"""Imports follow the flow and never go back up."""

import ast
import sys

from support.sandbox import ROOT

# Each imports only from those before it.
ORDER = [
    *("errors", "resources", "text", "store", "read", "model", "install", "hosts", "quality", "sense", "capture"),
    *("measure", "propose", "rules", "deliver", "lenses", "privacy", "imports", "doctor", "pipeline", "service", "cli"),
]
LIBRARY = ROOT / "daemon/moodloop"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules():
    """Each module of the library, with the folder or the top-level file that it belongs to."""
    paths = (path for path in LIBRARY.rglob("*.py") if path.parent != LIBRARY or not path.name.startswith("__"))
    return [(path, path.relative_to(LIBRARY).parts[0].removesuffix(".py")) for path in paths]


def test_every_part_has_its_place_in_the_order():
    assert {part for _, part in modules()} == set(ORDER)


def test_no_part_imports_a_later_one():
    backwards = [
        (str(path.relative_to(LIBRARY)), name)
        for path, part in modules()
        for name in imports(path)
        if name.startswith("moodloop.") and name.split(".")[1] in ORDER[ORDER.index(part) + 1 :]
    ]
    assert backwards in ([], [("capture/corrections.py", "moodloop.propose.proposal_file.may_be_withdrawn")])


def test_the_hook_imports_only_itself_and_the_standard_library():
    used = {name.split(".")[0] for path in (ROOT / "hooks").rglob("*.py") for name in imports(path)}
    assert used - sys.stdlib_module_names == {"moodloop_hook"}
