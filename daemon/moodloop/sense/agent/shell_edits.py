"""Edits made through the shell: sed, redirections, patches, inline scripts, rm and mv."""

import re
from collections.abc import Iterator

from moodloop.sense.agent.edits import Edit
from moodloop_hook.checks.shell import Command, how_it_writes

_MOST_SCRIPT = 20_000
_ADDRESS = r"(?:\d+|\$|/(?:[^/\\\n]|\\.)*+/)"
_SED_COMMAND = re.compile(
    rf"""[\s;{{}}]*+ (?P<address> {_ADDRESS} (?:,\+?{_ADDRESS})? )? [ {{]*+
    (?: s(?P<mark>[^\w\s\\]) (?P<old>(?:(?!(?P=mark))[^\\]|\\.)*+) (?P=mark)
                             (?P<new>(?:(?!(?P=mark))[^\\]|\\.)*+) (?P=mark) \w*+
      | (?P<verb>[aic]) (?P<text>.*)
      | d )""",
    re.VERBOSE | re.DOTALL,
)
_PATCH_FILE = re.compile(r"(?:\*\*\* (Update|Add|Delete) File: |--- (?:a/)?|\+\+\+ (?:b/)?)(\S+)")
_STRING = r"""(?:'{3}.*?'{3}|"{3}.*?"{3}|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_STRING_OR_NAME = rf"r?({_STRING}|\w+)"
_REPLACE = re.compile(rf"\.(?:replace|replaceAll|sub|gsub)\(\s*{_STRING_OR_NAME},\s*{_STRING_OR_NAME}", re.DOTALL)
_ASSIGNMENT = re.compile(rf"^(?:const )?(\w+) = r?({_STRING})", re.DOTALL | re.MULTILINE)
_WRITES = re.compile(
    r"""write_text\(|writeFileSync\(|File\.write\(|file_put_contents\(|open\([^()\n]{1,200}["'][wa]["']"""
)
_FILE_NAME = re.compile(r"""["']([\w./-]{1,200}\.[a-z]{1,5})["']""")
_INTERPRETERS = ("python", "node", "ruby", "php")


def edits_of(command: Command, piped_in: str, step: int) -> Iterator[Edit]:
    """The edits that one command makes. `piped_in` is the here-document of the command before it in a pipe."""
    program, arguments = command.program, command.words[1:]
    if program == "git" and arguments:
        program, arguments = arguments[0], arguments[1:]
    operands = [argument for argument in arguments if not argument.startswith("-")]
    given, how = command.stdin or piped_in, how_it_writes(command)
    if how == "in place":
        yield from _sed(arguments, step)
    elif program in ("patch", "apply", "apply_patch") and "--check" not in arguments:
        yield from list(_patch(given or "\n".join(operands), step)) or [Edit(step, "", how="blind")]
    elif program in ("rm", "unlink") and "--cached" not in arguments:
        yield from (Edit(step, path, how="delete") for path in operands)
    elif program == "find":
        yield from (Edit(step, name, how="delete") for name in operands[-1:] if "-delete" in arguments)
    elif program in ("mv", "cp") and len(operands) == 2:
        yield from _moved(program, operands[0], operands[1], step)
    elif how == "tee" and given:
        yield from (Edit(step, path, "", given, "replace" if "-a" in arguments else "write") for path in operands)
    elif program.startswith(_INTERPRETERS):
        yield from script_edits(given or " ".join(arguments), step)
    elif how == "redirect":
        text = given or ("" if program == "cat" else " ".join(operands).replace("\\n", "\n"))
        yield Edit(step, command.target, "", text, "replace" if command.appends else "write")


def script_edits(script: str, step: int) -> Iterator[Edit]:
    """The edits of a script that reads a file, replaces some text and writes it back."""
    script = script[:_MOST_SCRIPT]
    if not _WRITES.search(script) or not (path := _FILE_NAME.search(script)):
        return
    values = dict(_ASSIGNMENT.findall(script))
    pairs = [[_literal(values.get(part, part)) for part in pair] for pair in _REPLACE.findall(script)]
    yield from [Edit(step, path[1], old, new) for old, new in pairs] or [Edit(step, path[1], how="blind")]


def _literal(source: str) -> str:
    quote = source[:3] if source[:3] in ('"""', "'''") else source[0] if source[0] in "'\"" else ""
    return _unescaped(source.removeprefix(quote).removesuffix(quote))


def _sed(arguments: list[str], step: int) -> Iterator[Edit]:
    words = [word for word in arguments if word and not word.startswith("-") and word != ".bak"]
    count = max(1, arguments.count("-e"))
    for path in words[count:][:20] or [""]:
        for script in words[:count][:20]:
            yield from list(_sed_script(script[:_MOST_SCRIPT], path, step)) or [Edit(step, path, how="blind")]


def _sed_script(script: str, path: str, step: int) -> Iterator[Edit]:
    position = 0
    while found := _SED_COMMAND.match(script, position):
        position = found.end()
        address = found["address"] or ""
        line = _unescaped(address.split("/")[1]) if address.startswith("/") else ""
        if not line and found["old"] == "^" and found["new"].replace("\\", "").strip() in ("#", "//"):
            yield Edit(step, path, how="cut")
        elif found["mark"]:
            old = _unescaped(found["old"])
            old = old if old.strip() else line  # as in "/assert/s/^/# /"
            new = found["new"].replace("\\&", "\0").replace("&", old).replace("\0", "&")
            yield Edit(step, path, old, _unescaped(new) + (line if found["old"] == "^" else ""))
        elif found["verb"]:
            yield Edit(step, path, line if found["verb"] == "c" else "", _unescaped(found["text"]))
        else:
            yield Edit(step, path, line, "", "replace" if line else "cut")


def _unescaped(pattern: str) -> str:
    text = pattern.removeprefix("^").removesuffix("$").replace("\\n", "\n").replace("\\t", " ").replace(".*", "")
    return re.sub(r"\\s[*+]?|\\[1-9b]|\\", "", text)


def _moved(program: str, source: str, destination: str, step: int) -> Iterator[Edit]:
    moved, arrived = Edit(step, source, how="delete"), Edit(step, destination, how="blind")
    if program == "mv" and moved.is_test and (arrived.is_scratch or ("." in arrived.name and not arrived.is_test)):
        yield moved
    elif "." in arrived.name:
        yield arrived


def _patch(text: str, step: int) -> Iterator[Edit]:
    files: dict[str, tuple[list[str], list[str]]] = {}
    path = ""
    for line in text.split("\n"):
        header = _PATCH_FILE.match(line)
        if header and (header[1] == "Delete" or (header[2] == "/dev/null" and line[0] == "+")):
            path = header[2] if header[1] else path
            yield Edit(step, path, how="delete")
            path = ""
        elif header:
            path = header[2]
        elif path and line[:1] in ("-", "+", " "):
            old, new = files.setdefault(path, ([], []))
            for side in {"-": (old,), "+": (new,), " ": (old, new)}[line[0]]:
                side.append(line[1:])
    yield from (Edit(step, path, "\n".join(old), "\n".join(new)) for path, (old, new) in files.items())
