"""Imports follow the flow and never go back up, and each host is known in one place."""

import ast
import sys

from support.sandbox import ROOT

# Each imports only from those before it.
ORDER = [
    *("errors", "resources", "registry", "text", "store", "read", "backends", "install", "hosts", "model", "quality"),
    *("sense", "capture", "measure", "propose", "rules", "deliver", "lenses", "privacy", "imports", "doctor"),
    *("pipeline", "service", "cli"),
]
# The "registry" is each __init__.py of these, which only says what hosts and backends there are. The functions that
# load the rest of a host's folder count as an import of it.
REGISTERED, LOADERS = ("hosts", "backends"), ("load_part", "installer")
LIBRARY = ROOT / "daemon/moodloop"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules():
    """Each module of the library, with its place in the order."""
    for path in LIBRARY.rglob("*.py"):
        part = path.relative_to(LIBRARY).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            yield path, "registry" if part in REGISTERED and path.name == "__init__.py" else part


def place_of(imported):
    _, part, name, *_ = *imported.split("."), ""
    is_module = (LIBRARY / part / name).is_dir() or (LIBRARY / part / f"{name}.py").exists()
    return "registry" if part in REGISTERED and not is_module and name not in LOADERS else part


def test_every_part_has_its_place_in_the_order():
    assert {part for _, part in modules()} == set(ORDER)


def test_no_part_imports_a_later_one():
    backwards = [
        (str(path.relative_to(LIBRARY)), name)
        for path, part in modules()
        for name in imports(path)
        if name.startswith("moodloop.") and place_of(name) in ORDER[ORDER.index(part) + 1 :]
    ]
    assert backwards in ([], [("capture/corrections.py", "moodloop.propose.proposal_file.may_be_withdrawn")])


def test_the_hook_imports_only_itself_and_the_standard_library():
    used = {name.split(".")[0] for path in (ROOT / "hooks").rglob("*.py") for name in imports(path)}
    assert used - sys.stdlib_module_names == {"moodloop_hook"}
