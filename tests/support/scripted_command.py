"""A real program that plays the model for the `command` backend."""

import json
import subprocess
import sys
import textwrap

from support.sandbox import read_jsonl

_OPENING = """\
import json, os, subprocess, sys, time
prompt = sys.stdin.read()
material = json.loads(prompt.splitlines()[-1])
job = "rater" if "conversations" in material else "analyst" if "past_proposals" in material else "lens"
lens = prompt.split()[2].strip(",.").lower()  # from "You are Joy"
messages = [entry for run in material.get("conversations", ()) for entry in run if "id" in entry]
with open(LOG, "a") as log:
    seen = {"folder": os.getcwd(), "files": os.listdir(), "env": dict(os.environ), "pid": os.getpid()}
    log.write(json.dumps({"job": job, "prompt": prompt, "material": material, "messages": messages, **seen}) + "\\n")

def answer(**fields):
    print(json.dumps(fields))

def wait_for(condition):
    while not condition():
        time.sleep(0.02)

"""


class ScriptedCommand:
    """`behaviour` is Python, which can use the names that `_OPENING` defines."""

    def __init__(self, box, behaviour, name="model"):
        self.box = box
        self.path = box.root / f"{name}.py"
        self.log = box.root / f"{name}.jsonl"
        self.command = [sys.executable, "-I", "-S", str(self.path)]
        self.behave(behaviour)

    def behave(self, behaviour):
        self.path.write_text(f"LOG = {str(self.log)!r}\n{_OPENING}{textwrap.dedent(behaviour)}\n")

    def section(self, name="model", **settings):
        settings = {"backend": "command", "command": self.command} | settings
        return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())

    def turn_on(self, above="", **settings):
        self.box.configure(f"{above}\n{self.section(**settings)}")
        return self

    def calls(self, job=None):
        return [call for call in read_jsonl(self.log) if job in (None, call["job"])]

    @property
    def sent(self):
        return "\n".join(call["prompt"] for call in self.calls())


def suggestion(title="Add a quick start", **fields):
    usual = {"severity": "medium", "place": None, "rationale": "It saves time.", "suggested_change": "Add one line."}
    return {"title": title} | usual | fields


def is_running(pid):
    """A process that has ended counts as gone, even where no init process collects it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
