"""A real program that plays the model for the `command` backend."""

import json
import subprocess
import sys
import textwrap

from support.sandbox import read_jsonl

_OPENING = """\
import json, os, subprocess, sys, time
prompt = sys.stdin.read()
material = json.loads(prompt.rpartition("\\n\\n")[2])
job = "reader" if "conversation" in material else "drafter" if prompt.startswith("For each of") else "lens"
job = "comparer" if "others" in material else job
lens = prompt.split()[2].strip(",.").lower()  # from "You are Joy"
messages = [entry for entry in material.get("conversation", ()) if "said" in entry]
with open(LOG, "a") as log:
    seen = {"folder": os.getcwd(), "files": os.listdir(), "env": dict(os.environ), "pid": os.getpid()}
    log.write(json.dumps({"job": job, "prompt": prompt, "material": material, "messages": messages, **seen}) + "\\n")

def answer(**fields):
    print(json.dumps(fields))

def wait_for(condition):
    while not condition():
        time.sleep(0.02)

if job == "comparer":  # a rule contradicts one with the same words in another order
    rows = material["new"] + material["others"]
    words = lambda row: sorted(word.strip(",.") for word in row["rule"].split())
    pairs = [(new, row) for new in material["new"] for row in rows if words(new) == words(row)]
    answer(conflicts=[{"rule": new["id"], "contradicts": row["id"]} for new, row in pairs])
    sys.exit()
if job == "drafter":
    exec(DRAFTING)
    sys.exit()

"""

# A theme is the words that show it and the rule for it. A known pattern is taken for a theme if its rule has one too.
_READER = """
def showing(words):
    rows = material["earlier"] + material["conversation"]
    return [row["id"] for row in rows if any(word in row.get("said", row.get("faults", "")) for word in words)]

matches, new_patterns = [], []
for words, rule in themes:
    known = [row for row in material["known"] if recognises and any(word in row["rule"] for word in words)]
    matches += [{"pattern": row["id"], "shown_by": showing(words)} for row in known]
    told = {"title": rule[:40], "what": "It keeps coming up.", "rule": rule, "why": "It saves time.", "severity": "low"}
    new_patterns += [] if known else [told | {"shown_by": showing(words), "scope": "project"} | changes]
verdict = {"rating": 2, "cause": "incomplete", "summary": "Sarcastic about the teapot"}
ratings = [{"id": row["id"]} | verdict for row in messages if row["said"].startswith("Truly")]
neutral = [row["id"] for row in messages if not row["said"].startswith("Truly")]
answer(ratings=ratings, neutral=neutral, matches=matches, new_patterns=new_patterns, loose=[])
"""


def reading(*themes, recognises=True, **changes):
    """The behaviour of a model that finds these themes, and hears sarcasm in "Truly ..." and nowhere else."""
    return f"themes, recognises, changes = {themes!r}, {recognises!r}, {changes!r}\n{_READER}"


def drafting(*drafts):
    """The behaviour of a model that gives every rule the first of these expectations, and then the last."""
    choice = f"{drafts or [None]!r}[-('draft' in rule)]"
    return f"answer(expectations=[dict(id=rule['id'], expect={choice}) for rule in material['rules']])"


class ScriptedCommand:
    """`behaviour` is Python, which can use the names that `_OPENING` defines. So is `drafts`, for a drafting call."""

    def __init__(self, box, behaviour, name="model", drafts=None):
        self.box = box
        self.path = box.root / f"{name}.py"
        self.log = box.root / f"{name}.jsonl"
        self.command = [sys.executable, "-I", "-S", str(self.path)]
        self.behave(behaviour, drafts)

    def behave(self, behaviour, drafts=None):
        settings = f"LOG, DRAFTING = {str(self.log)!r}, {textwrap.dedent(drafts or drafting())!r}"
        self.path.write_text(f"{settings}\n{_OPENING}{textwrap.dedent(behaviour)}\n")

    def section(self, name="model", **settings):
        settings = {"backend": "command", "command": self.command} | settings
        return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())

    def turn_on(self, above="", **settings):
        self.box.configure(f"{above}\n{self.section(**settings)}")
        return self

    def calls(self, job=None):
        return [call for call in read_jsonl(self.log) if job in (None, call["job"])]

    @property
    def heard(self):
        """The messages that it was given to read, in every call."""
        return [entry["said"] for call in self.calls("reader") for entry in call["messages"]]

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
