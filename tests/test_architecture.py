"""Imports follow the flow and never go back up, and each host is known in one place."""

import ast
import re
import sys

from moodloop.hosts import HOSTS
from moodloop_hook.hosts import MODULES
from support.sandbox import ROOT

# Each imports only from those before it.
ORDER = [
    *("errors", "resources", "registry", "text", "store", "read", "backends", "install", "hosts", "model", "quality"),
    *("sense", "capture", "measure", "propose", "rules", "deliver", "audit", "lenses", "privacy", "importers"),
    *("doctor", "pipeline", "service", "cli"),
]
# The "registry" is each __init__.py of these, which only says what hosts and backends there are. The functions that
# load the rest of a host's folder count as an import of it.
REGISTERED, LOADERS = ("hosts", "backends"), ("load_part", "installer")
LIBRARY, HOOK = ROOT / "daemon/moodloop", ROOT / "hooks/moodloop_hook"

# The modules that belong to no host and yet name one, and why.
NAMES_A_HOST = {
    "moodloop_hook/hosts/__init__.py": "it is the registry",
    "moodloop/sense/agent/edits.py": "a list of tools' folders, whose edits need no check",
    "moodloop/sense/instructions/slots.py": "what people call other agents, hosts or not, and their files",
}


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


def hosts_named(code):
    """The folders of the hosts that it has a word for, such as claude in `.claude/`, `CLAUDE_FILES` or `ClaudeCode`."""
    code = re.sub(r"\\[a-z]|(?<![\w-])-[a-z]+", " ", code)  # escapes, and short options as in `perl -pi`
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", code)}
    return {MODULES[name] for name, host in HOSTS.items() if words & {host.program, name.partition("-")[0]}}


def code_of(path):
    """The module without its comments and docstrings."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def sources():
    """Each module of the library and the hook, with its name and the host that it belongs to, if any."""
    for package in (LIBRARY, HOOK):
        for path in package.rglob("*.py"):
            name = str(path.relative_to(package.parent))
            yield path, name, hosts_named(name.partition("/hosts/")[2])


def test_every_part_has_its_place_in_the_order():
    assert {part for _, part in modules()} == set(ORDER)


def test_no_part_imports_a_later_one():
    backwards = [
        (str(path.relative_to(LIBRARY)), name)
        for path, part in modules()
        for name in imports(path)
        if name.startswith("moodloop.") and place_of(name) in ORDER[ORDER.index(part) + 1 :]
    ]
    assert backwards == []


def test_the_hook_imports_only_itself_and_the_standard_library():
    used = {name.split(".")[0] for path in (ROOT / "hooks").rglob("*.py") for name in imports(path)}
    assert used - sys.stdlib_module_names == {"moodloop_hook"}


def test_no_module_imports_that_of_a_host_but_its_own():
    assert [name for path, name, own in sources() if hosts_named(" ".join(imports(path))) - own] == []


def test_a_host_is_named_only_in_the_hosts_folders_and_adapters():
    """There it may name another, since hosts read each other's instruction files."""
    naming = [name for path, name, own in sources() if not own and hosts_named(code_of(path))]
    assert sorted(naming) == sorted(NAMES_A_HOST)
