"""Imports follow the flow and never go back up."""

import ast
import sys

from support.sandbox import ROOT

FLOW = ["base", "store", "read", "model", "sense", "analyse", "decide", "deliver", "measure", "run", "cli"]
LIBRARY = ROOT / "daemon/moodloop"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_folder_is_a_stage_of_the_flow():
    assert {path.parent.name for path in LIBRARY.glob("*/__init__.py")} == set(FLOW)


def test_no_stage_imports_a_later_one():
    backwards = [
        (str(path.relative_to(LIBRARY)), name)
        for place, stage in enumerate(FLOW)
        for path in (LIBRARY / stage).rglob("*.py")
        for name in imports(path)
        if name.startswith("moodloop.") and name.split(".")[1] in FLOW[place + 1 :]
    ]
    assert backwards == []


def test_the_hook_imports_only_itself_and_the_standard_library():
    used = {name.split(".")[0] for path in (ROOT / "hooks").rglob("*.py") for name in imports(path)}
    assert used - sys.stdlib_module_names == {"moodloop_hook"}
