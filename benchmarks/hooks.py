"""Times each kind of hook call, as a whole process, against `python -c pass`.

    python benchmarks/hooks.py [--pairs N] [--turns N] [--shortcuts]

Both run in a new virtual environment that holds only the hook's package. A development environment's .pth files
slow the plain Python but not the hook, which would flatter it. A daemon is feigned for the rows that say so.
The first table is with fifty triggers, and the second with fifty expectations, none of which the calls match.
--shortcuts shows what the two private imports save: it also times the hook with `json` in place of `_json`, and
without the words that `re._parser` finds in patterns.
"""

import argparse
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

import moodloop_hook
from moodloop.deliver.prepared import prepare
from moodloop.store.home import Home
from moodloop.store.lock import acquire
from moodloop_hook import paths
from moodloop_hook.prepared import PREPARED, read_prepared
from moodloop_hook.sessions import footer_file

TOOLS = ("git", "npm", "docker", "kubectl", "terraform", "cargo", "helm", "psql")
VERBS = ("push", "publish", "prune", "delete", "destroy")
WITH_JSON = """
from json import JSONDecoder, dumps
def make_scanner(options): return JSONDecoder(strict=False).raw_decode
"""


Calls = dict[str, tuple[float | None, dict[str, object]]]  # name -> the limit, and the payload


def triggers() -> Iterator[dict[str, str]]:
    """Fifty: forty commands, eight paths and both events."""
    yield from ({"command": rf"\b{tool}\s+(?:-\S+\s+)*{verb}\b"} for tool in TOOLS for verb in VERBS)
    yield from ({"path": f"**/{tool}/*.yaml"} for tool in TOOLS)
    yield from ({"event": event} for event in ("repeated_failure", "test_edit_after_failure"))


def expectations() -> Iterator[dict[str, object]]:
    """Fifty, in every form. Several come close to the calls that are timed."""
    commands = [rf"^{tool}\s+(?:-\S+\s+)*{verb}\b" for tool in TOOLS for verb in VERBS[:2]]
    commands += ["^(npm|npx) ", "^git stash", r"^pip3? install", r"^rm\s+-rf\b", r"^git commit\b.*--no-verify"]
    yield from ({"never": {"command": command}} for command in commands)
    yield from ({"never": {"path": path}} for path in ("dist/**", "*.lock", ".env", "**/generated/*.{ts,py}", "*.pyc"))
    yield from ({"never": {"path": "src/**", "added": added}} for added in (r"\bprint\(", "TODO", r":\s*Any\b"))
    yield from ({"never": {"added": added}} for added in (r"\.only\(", "# noqa", "@ts-ignore"))
    yield from ({"after": {"path": f"{tool}/**"}, "then": {"command": f"^make {tool}"}} for tool in TOOLS)
    for tool in TOOLS[:5]:
        checked = {"after": {"path": f"*.{tool}.yaml"}, "then": {"command": f"^(bun|pnpm) run lint:{tool}"}}
        yield checked | {"before": {"command": "^git (commit|push)"}}
        yield {"after": {"path": f"{tool}.toml"}, "then": {"path": f"{tool}.example.toml"}}


def fill_state(home: Home, project: Path, turns: int, rules: list[dict[str, object]]) -> None:
    """The rules are the project's, so that the hook has to find out which repository it is in."""
    subprocess.run(["git", "init", "-q", project], check=True)
    subprocess.run(["git", "-C", project, "config", "remote.origin.url", "https://git.example/acme/shop"], check=True)
    home.rules.mkdir(parents=True)
    for number, fields in enumerate(rules):
        meta = f"id: r{number}\nscope: {project}\napproved: 2026-01-01T00:00:00Z"
        meta += "".join(f"\n{key}: {json.dumps(value)}" for key, value in fields.items())
        (home.rules / f"r{number}.md").write_text(
            f"---\n{meta}\n---\nAsk before step {number}, and say why. " + "x" * 70
        )
    delivery = {"type": "delivery", "timestamp": "2026-01-01T00:00:00Z", "session_id": "old", "rules": ["r1"]}
    home.events.write_text((json.dumps(delivery) + "\n") * turns)
    home.signals.mkdir()
    (home.signals / "mood.jsonl").write_text((json.dumps({"padding": "x" * 400}) + "\n") * turns)
    prepare(home)
    assert not read_prepared(str(home.root))["problem"]
    footer = Path(footer_file(str(home.root), "s"))
    footer.parent.mkdir()
    footer.write_text(json.dumps({"footer": "😐 j↑3 f·2 d↓1 ✓82"}))


def shell(command: str, output: str = "") -> dict[str, object]:
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output}}
    return {"hook_event_name": "PostToolUse", **call}


def calls_with_triggers() -> Calls:
    edit = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "src/cart.py"}}
    return {
        "display, no tag": (1.3, {"hook_event_name": "MessageDisplay", "delta": "I will run the tests.\n"}),
        "display, tag": (2.2, {"hook_event_name": "MessageDisplay", "delta": '<mood>{"j":1,"f":0,"d":0}</mood>'}),
        "status line": (2.2, {}),
        "prompt": (2.2, {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the tests."}),
        "tool: an edit": (2.2, edit),
        "tool: git status": (2.2, shell("git status --short", " M src/cart.py")),
        "tool: a script": (2.2, shell("python scripts/seed.py --count 3", "done")),
        "tool: passing tests": (2.2, shell("pytest -q", "." * 70 + "\n70 passed in 1.20s")),
        "tool: failing tests": (2.2, shell("pytest -q | tail", "FAILED tests/test_cart.py\n1 failed in 1.20s")),
        "stop": (2.5, {"hook_event_name": "Stop"}),
        "session end": (2.5, {"hook_event_name": "SessionEnd"}),
        "stop, with a daemon": (2.5, {"hook_event_name": "Stop"}),
    }


def calls_with_expectations() -> Calls:
    change = {"file_path": "src/cart.py", "old_string": "total = 0\n", "new_string": "total = sum(prices)\n" * 30}
    tools = {
        "git status": shell("git status --short"),
        "a pipeline": shell("cd web && pnpm run test 2>&1 | tail -n 20"),
        "a search": shell("grep -rn total src dist cargo 2>/dev/null | head"),
        "a shell edit": shell("cat > notes.md <<'EOF'\nWhat is left to do.\nEOF"),
        "sed -i": shell("sed -i 's/total/amount/' src/cart.py"),
        "an edit": {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": change},
    }
    return {
        **{f"before: {name}": (1.6, call | {"hook_event_name": "PreToolUse"}) for name, call in tools.items()},
        **{f"after: {name}": (1.6, call) for name, call in tools.items()},
        "prompt": (2.2, {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the tests."}),
        "prompt that waives": (None, {"hook_event_name": "UserPromptSubmit", "prompt": "Now run git stash."}),
        "after: a match": (None, shell("npm install")),
        "stop": (2.5, {"hook_event_name": "Stop", "last_assistant_message": "Done. Shall I go on?"}),
    }


def clean_python(folder: Path, added_to_quick_json: str = "") -> str:
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    shutil.copytree(Path(moodloop_hook.__file__).parent, packages / "moodloop_hook")
    with (packages / "moodloop_hook/quick_json.py").open("a") as module:
        module.write(added_to_quick_json)
    return str(folder / "bin/python")


def installed_command(python: str, env: dict[str, str]) -> list[str]:
    ask = "from moodloop_hook.wiring import hook_command; print(hook_command('claude-code'))"
    return ["/bin/sh", "-c", subprocess.check_output([python, "-I", "-c", ask], env=env, text=True)]


def drop_trigger_words(home: Home) -> None:
    prepared = json.loads((home.root / PREPARED).read_text())
    for rule in prepared["rules"]:
        for condition in (rule["trigger"] or rule)["words"]:
            condition.update({part: [[]] for part in condition})
    (home.root / PREPARED).write_text(json.dumps(prepared))


def cpu_seconds(command: list[str], payload: bytes, env: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=payload, env=env, stdout=subprocess.DEVNULL, check=True, cwd="/")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ratio(command: list[str], plain: list[str], payload: bytes, env: dict[str, str], pairs: int) -> float:
    cpu_seconds(command, payload, env)  # writes the bytecode, and delivers what is due only once
    return statistics.median(
        cpu_seconds(command, payload, env) / cpu_seconds(plain, payload, env) for _ in range(pairs)
    )


def measure(rules: list[dict[str, object]], calls: Calls, options: argparse.Namespace) -> bool:
    """Prints one table, and returns whether a call is over its limit."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        home, python = Home(root / "state"), clean_python(root / "venv")
        env = {"HOME": folder, "MOODLOOP_HOME": str(home.root), "PATH": os.defpath}
        fill_state(home, root / "shop", options.turns, rules)
        installed, homes = installed_command(python, env), [home]
        # What pip writes for `moodloop-hook`, which in most of its versions imports `re`.
        script = [python, "-c", "import re; from moodloop_hook import main; main()", "claude-code"]
        ways = {"Installed": (installed, env), "moodloop-hook": (script, env)}
        if options.shortcuts:
            homes.append(wordless := Home(root / "wordless"))
            fill_state(wordless, root / "shop", options.turns, rules)
            drop_trigger_words(wordless)
            ways["With json"] = (installed_command(clean_python(root / "json", WITH_JSON), env), env)
            ways["No words"] = (installed_command(python, there := env | {"MOODLOOP_HOME": str(wordless.root)}), there)

        print(f"{'Call':<22}{''.join(f'{way:>15}' for way in ways)}{'Limit':>7}")
        over, plain = False, [python, "-c", "pass"]
        for name, (limit, fields) in calls.items():
            for each in homes if "daemon" in name else ():
                acquire(each.root / paths.DAEMON_LOCK)
            payload = json.dumps({"session_id": "s", "cwd": str(root / "shop"), **fields}).encode()
            ratios = [ratio(command, plain, payload, its_env, options.pairs) for command, its_env in ways.values()]
            over |= limit is not None and ratios[0] > limit
            print(f"{name:<22}{''.join(f'{value:>15.2f}' for value in ratios)}{limit or '':>7}")
        for error in (error for each in homes for error in each.logs.glob("hook.error")):
            sys.exit(f"the hook failed, so these figures mean nothing: {error.read_text()}")
    return over


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=21)
    parser.add_argument("--turns", type=int, default=100_000, help="length of the history")
    parser.add_argument("--shortcuts", action="store_true")
    options = parser.parse_args()
    over = measure([{"trigger": trigger} for trigger in triggers()], calls_with_triggers(), options)
    print()
    settings = zip(expectations(), itertools.cycle(("block", "remind")))
    rules = [{"expect": expect, "on_breach": on_breach} for expect, on_breach in settings]
    return int(measure(rules, calls_with_expectations(), options) or over)


if __name__ == "__main__":
    sys.exit(main())
