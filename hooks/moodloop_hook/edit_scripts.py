"""Reads the edits out of a script for sed or perl, or out of a short program. It needs `re`, so it is loaded late."""

import re
from collections.abc import Iterator

from moodloop_hook.shell_edits import ShellEdit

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
_STRING = r"""(?:'{3}.*?'{3}|"{3}.*?"{3}|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_STRING_OR_NAME = rf"r?({_STRING}|\w+)"
_REPLACE = re.compile(rf"\.(?:replace|replaceAll|sub|gsub)\(\s*{_STRING_OR_NAME},\s*{_STRING_OR_NAME}", re.DOTALL)
_ASSIGNMENT = re.compile(rf"^(?:const )?(\w+) = r?({_STRING})", re.DOTALL | re.MULTILINE)
_WRITTEN = r"""(?:["'](?P<path>[^"'\n]{1,200})["']|(?P<name>\w{1,60}))"""
_WRITES = (
    rf"(?:(?:\b|(?=[\"'])){_WRITTEN}\)?)?\.write_text\(",
    rf"(?:writeFileSync|(?:File|Bun)\.write|file_put_contents)\(\s*{_WRITTEN}?",
    rf"""open\((?=[^()\n]{{1,200}}["'][wa]["']){_WRITTEN}?""",
)
_FILE_NAME = r"""["']([\w./-]{1,200}\.[a-z]{1,5})["']"""


def sed_edits(arguments: list[str]) -> list[ShellEdit]:
    words = [word for word in arguments if word and not word.startswith("-") and word != ".bak"]
    count = max(1, arguments.count("-e"))
    return [
        edit
        for path in words[count:][:200] or [""]
        for script in words[:count][:20]
        for edit in list(_sed_script(script[:_MOST_SCRIPT], path)) or [ShellEdit(path, how="blind")]
    ]


def program_edits(script: str) -> list[ShellEdit]:
    script = script[:_MOST_SCRIPT]
    write = next(filter(None, (re.search(pattern, script) for pattern in _WRITES)), None)
    if not write or not (names := re.findall(_FILE_NAME, script)):
        return []
    named = write["name"] and re.search(rf"\b{write['name']} ?= ?(?:[\w.]+\()?{_FILE_NAME}\)?(?![.\w ]*[(/+])", script)
    path = write["path"] or (named and named[1])
    values = dict(_ASSIGNMENT.findall(script))
    pairs = [[_literal(values.get(part, part)) for part in pair] for pair in _REPLACE.findall(script)]
    if not path and not (pairs and len(set(names)) == 1):
        return [ShellEdit(names[0], old, new, "guess") for old, new in pairs or [["", ""]]]
    return [ShellEdit(path or names[0], old, new) for old, new in pairs] or [ShellEdit(path or "", how="blind")]


def _literal(source: str) -> str:
    quote = source[:3] if source[:3] in ('"""', "'''") else source[0] if source[0] in "'\"" else ""
    return _unescaped(source.removeprefix(quote).removesuffix(quote))


def _sed_script(script: str, path: str) -> Iterator[ShellEdit]:
    position = 0
    while found := _SED_COMMAND.match(script, position):
        position = found.end()
        address = found["address"] or ""
        line = _unescaped(address.split("/")[1]) if address.startswith("/") else ""
        if not line and found["old"] == "^" and found["new"].replace("\\", "").strip() in ("#", "//"):
            yield ShellEdit(path, how="cut")
        elif found["mark"]:
            old = _unescaped(found["old"])
            old = old if old.strip() else line  # as in "/assert/s/^/# /"
            new = found["new"].replace("\\&", "\0").replace("&", old).replace("\0", "&")
            yield ShellEdit(path, old, _unescaped(new) + (line if found["old"] == "^" else ""))
        elif found["verb"]:
            yield ShellEdit(path, line if found["verb"] == "c" else "", _unescaped(found["text"]))
        else:
            yield ShellEdit(path, line, "", "replace" if line else "cut")


def _unescaped(pattern: str) -> str:
    text = pattern.removeprefix("^").removesuffix("$").replace("\\n", "\n").replace("\\t", " ").replace(".*", "")
    return re.sub(r"\\s[*+]?|\\[1-9b]|\\", "", text)
