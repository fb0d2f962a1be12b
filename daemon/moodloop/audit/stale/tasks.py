"""Whether a project has a package script, a make target or a just recipe. Their files are read, never run."""

import json
import os
import re
from fnmatch import fnmatchcase
from functools import cached_property

from moodloop.audit.stale.tree import Tree

# `pnpm x` may be a command of pnpm's own or an installed program, so x is taken for a script only if it sounds so.
_SCRIPT = re.compile(
    r".*:.*|(?:test|lint|build|dev|check|verify|validate|format|fmt|type-?check|e2e|preview|migrate|seed|codegen"
    r"|generate|coverage|watch|bench|smoke|deploy|release|clean|start)(?:[-_].+)?"
)
_BUILT_IN = re.compile(r"bun (?:test|build)|yarn (?:check|generate-lock-entry)|pnpm (?:deploy|clean.*)|\w+ run env")
# Programs that are not named after their package.
_PROGRAMS = re.compile(
    r"ts[cx]|tsserver|tsgo|ng|nest|run-[ps]|svelte-kit|changeset|sb|cap|eas|cdk|sls|rw|node|python3?"
)
_MAKEFILE = re.compile(r"(?:^|/)(?:GNUm|[Mm])akefile[^/]*$|\.(?:mk|make|mak)$")
_MAKES_MAKEFILES = re.compile(r"(?:^|/)(?:CMakeLists\.txt|configure(?:\.ac)?|Makefile\.(?:am|in|PL)|\w+\.pro)$")
_JUSTFILE = re.compile(r"(?:^|/)\.?justfile$|\.just$", re.I)
_VARIABLE = re.compile(r"\$[({](?:[^(){}]|[({][^(){}]*[)}])*[)}]|\$\w")


class Tasks:
    """Those of all its packages count, since a line seldom says where it is to be run."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def has(self, runner: str, name: str) -> bool | None:
        """None if that cannot be told."""
        if runner == "make":
            return self._has_target(name)
        return self._has_recipe(name) if runner == "just" else self._has_script(runner, name)

    def _has_script(self, runner: str, name: str) -> bool | None:
        if self._packages is None or _BUILT_IN.fullmatch(f"{runner} {name}"):
            return None
        scripts, text = self._packages
        if name in scripts:
            return True
        if (not text and self._tree.submodules) or (name == "start" and self._tree.ending_in("server.js")):
            return None
        if runner.startswith("npm"):
            return False if runner == "npm run" or name in ("test", "start") else None
        if os.path.lexists(self._tree.root / "node_modules/.bin" / name) or re.search(rf'["/]{name}"\s*:', text):
            return None
        if _SCRIPT.fullmatch(name):
            return False
        may_be_program = _PROGRAMS.fullmatch(name) or re.search(rf'["/@ ]{name}', text) or self._tree.ending_in(name)
        return False if runner.endswith(" run") and not may_be_program else None

    @cached_property
    def _packages(self) -> tuple[set[str], str] | None:
        """The names of the scripts, and the text of the files that hold them. None if one cannot be read."""
        texts = self._texts(re.compile(r"(?:^|/)package\.(?:json5?|yaml)$"))
        try:
            scripts = {name for text in texts or () for name in json.loads(text).get("scripts") or ()}
        except (ValueError, AttributeError, TypeError, RecursionError):
            return None
        return None if texts is None else (scripts, "\n".join(texts))

    def _has_target(self, name: str) -> bool | None:
        if self._makefiles is None:
            return None
        text, targets = self._makefiles
        if name in targets:
            return True
        if self._tree.ending_in(name) and (not text or any(self._tree.ending_in(f"{name}.{e}") for e in ("c", "cpp"))):
            return None
        if not text:
            return False if _SCRIPT.fullmatch(name) and not self._tree.submodules else None
        is_spelt = re.search(rf"=.*(?<![\w-]){name}(?![\w-])", text) or self._tree.ending_in(name)
        for target in (target for target in targets if "%" in target or "\0" in target):
            glob = re.sub("[%\0]+", "*", target)
            if fnmatchcase(name, glob) and (target != "\0" or is_spelt):  # a variable's names are written somewhere
                return None
        return False

    @cached_property
    def _makefiles(self) -> tuple[str, set[str]] | None:
        """Their text and targets, with a NUL for each variable. None if there may be more than can be seen."""
        texts = self._texts(_MAKEFILE)
        if texts is None or any(map(_MAKES_MAKEFILES.search, self._tree.files)):
            return None
        text = "\n".join(texts).replace("\\\n", " ")
        plain = _VARIABLE.sub("\0", re.sub(r"#.*", "", text))
        included = (name for names in re.findall(r"^ *[-s]?include +(.*)", plain, re.M) for name in names.split())
        if re.search(r"^\.DEFAULT *:", plain, re.M) or not all(map(self._is_read, included)):
            return None
        rules = re.findall(r"^(?!\t)([^:=\n]+):(?!:?=)", plain, re.M)
        return text, {target for rule in rules for target in rule.split()}

    def _is_read(self, included: str) -> bool:
        name = re.sub(r"^(?:\.{1,2}/)+", "", included)
        if re.search(r"\.env\b|\.d$", name):  # these hold no targets that a person would name
            return True
        return "\0" not in name and any(map(_MAKEFILE.search, self._tree.ending_in(name)))

    def _has_recipe(self, name: str) -> bool | None:
        if not (text := self._justfiles):
            return None
        name = name.partition("::")[0]
        return bool(re.search(rf"^(?:@?{name}(?:[ \t].*)?:(?!=)|(?:alias|mod\??) +{name}(?![\w-]))", text, re.M))

    @cached_property
    def _justfiles(self) -> str:
        text = "\n".join(self._texts(_JUSTFILE) or ()).replace("\\\n", " ")
        imported = re.findall(r"""^import\?? +['"](?:\./)?(.*)['"]""", text, re.M)
        is_whole = all(_JUSTFILE.search(name) and self._tree.ending_in(name) for name in imported)
        return text if is_whole and not re.search(r"^set fallback", text, re.M) else ""

    def _texts(self, names: re.Pattern[str]) -> list[str] | None:
        texts = [self._tree.text(name) for name in self._tree.files if names.search(name)]
        return None if None in texts else list(filter(None, texts))
