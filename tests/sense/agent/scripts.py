"""Reads the model-written example turns under examples/. A line's first two characters say what it is.

== name: finding ...   starts a turn, with the findings that it must give, and no others
>  prompt              <  reply               :  what the agent says before the next step
$  command that exits 0, `$!` one that fails, `..` a further line of it, two spaces a line of its output
~  path of an edit, `w ` of a whole file written, `r ` of a file read; then `- ` old, `+ ` new, `= ` both
"""

from pathlib import Path

from moodloop.read.turns import Step, Turn

EXAMPLES = Path(__file__).parent / "examples"
TOOLS = {"~": "edit", "w": "write", "r": "read"}
FIELDS = {"": ("output",), "..": ("command",), "-": ("old",), "+": ("new",), "=": ("old", "new")}


def parse_turn(script):
    turn, narration = Turn(), ""
    for line in script.strip("\n").split("\n"):
        mark, text = line[:2].strip(), line[3:] if line[:2] in ("$!", "..") else line[2:]
        if mark == ">":
            turn.prompt += text + "\n"
        elif mark == "<":
            turn.reply += text + "\n"
        elif mark == ":":
            narration = text
        elif mark in ("$", "$!"):
            turn.steps.append(Step("shell", command=text, ok=mark == "$", text=narration))
            narration = ""
        elif mark in TOOLS:
            turn.steps.append(Step(TOOLS[mark], path=text, ok=True, text=narration))
            narration = ""
        else:
            for field in FIELDS[mark]:
                before = getattr(turn.steps[-1], field)
                setattr(turn.steps[-1], field, f"{before}\n{text}" if before else text)
    return turn


def parse_examples(text):
    for block in ("\n" + text).split("\n== ")[1:]:
        header, _, script = block.partition("\n")
        name, _, findings = header.partition(":")
        yield name, set(findings.split()), parse_turn(script)


def all_examples():
    for path in sorted(EXAMPLES.glob("*.txt")):
        yield from parse_examples(path.read_text(encoding="utf-8"))
