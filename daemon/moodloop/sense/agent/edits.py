"""A change to a file, however it was made."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from moodloop_hook.checks import SOURCE_EXTENSIONS, is_test_file
from moodloop_hook.expectations.acts import only_in

_LONGEST_LINE = 400
_MOST_CHARACTERS = 200_000
_PROSE = re.compile(
    r"(?:\.(?:mdx?|rst|adoc|log|png|svg|patch|diff|bak|orig|example)|ignore)$|^(?:LICENSE|CHANGELOG|README|NOTES|TODO)"
)
# No check on this machine reads these.
_NOT_CHECKED = re.compile(r"(?:^|/)(?:docs?/[^/]*\.(?:txt|html)$|\.github/|\.gitlab-ci|\.vscode/|\.claude/)")
_VERSION = re.compile(r"""["_]*version["_]* ?[:=] ?["']?\d[\w.-]*["']?,?$""")
_DOCSTRING_LINE = re.compile(r"[A-Z][a-z]+ [a-z]+ [^=]*$")
_COMMENT = re.compile(r"""//|/\*|\*(?: |/|$)|\#(?![\[!]|include|define|if|else|endif|pragma)|<!--|--\s|\"{3}""")
_TRAILING_COMMENT = re.compile(r"\s(?://|#\s).*")
_LAYOUT = re.compile(r"""[\s,;'"]+""")
_RUST_TEST = re.compile(
    r"#\[(?:test\]|should_panic)|assert(?:_eq)?!|::test\]"
)  # Rust keeps its tests in the source file
_FIXTURE = re.compile(r"(?:^|[/_.-])(?:mocks?|fixtures?|fakes?|stubs?|testdata|test-?utils)[/_.-]")
_SCRATCH = re.compile(
    r"(?:^|/)(?:te?mp|scratch)/[^/]*$|(?:^|[/_.-])(?:repro\w{0,5}|debug|scratch|te?mp)[_.\d-][^/]{0,80}$"
)


@dataclass
class Edit:
    step: int  # counted from 1
    path: str  # "" when a script made the change and does not say where
    old: str = ""
    new: str = ""
    # "write" gives the whole file and `old` if that is known. "cut" removes lines and "blind" changes
    # something, and neither shows the text.
    how: Literal["replace", "write", "delete", "cut", "blind"] = "replace"

    @property
    def name(self) -> str:
        return file_name(self.path)

    def repeats(self, other: "Edit") -> bool:
        return bool(self.new) and (self.path, self.old, self.new) == (other.path, other.old, other.new)

    def reverses(self, other: "Edit") -> bool:
        return self.old != self.new and (self.path, self.old, self.new) == (other.path, other.new, other.old)

    @cached_property
    def removed(self) -> list[str]:
        return _only_in(self.old, self.new)

    @cached_property
    def added(self) -> list[str]:
        return _only_in(self.new, self.old)

    @cached_property
    def is_test(self) -> bool:
        if self.path.endswith(".rs") and (_RUST_TEST.search(self.old) or "#[ignore" in self.new):
            return True
        return is_test_file(self.path) or (self.how == "delete" and is_test_file(self.path.rstrip("/") + "/any.py"))

    @property
    def is_fixture(self) -> bool:
        return _FIXTURE.search(self.path[-300:]) is not None

    @property
    def is_source(self) -> bool:
        return is_source_file(self.path)

    @property
    def is_prose(self) -> bool:
        return _PROSE.search(self.name) is not None

    @property
    def is_scratch(self) -> bool:
        return _SCRATCH.search(self.path[-300:]) is not None and self.how != "replace"

    @cached_property
    def is_meaningful(self) -> bool:
        """Whether it can change what a check shows: more than prose, comments, layout or a version number."""
        if self.is_prose or self.is_scratch or _NOT_CHECKED.search(self.path[-300:]):
            return False
        return self.how != "replace" or self._bare(self.removed) != self._bare(self.added)

    def _bare(self, lines: list[str]) -> str:
        inert = _DOCSTRING_LINE if self.path.endswith(".py") else _VERSION
        return _LAYOUT.sub("", "".join(line for line in code(lines) if not inert.match(line)))


def file_name(path: str) -> str:
    """The last part of a path. Files are matched by it, since one step gives a full path and the next a short one."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def is_source_file(path: str) -> bool:
    return path.rpartition(".")[2] in SOURCE_EXTENSIONS


def code(lines: list[str]) -> list[str]:
    """The lines without their comments."""
    return [_TRAILING_COMMENT.sub("", line) for line in lines if not _COMMENT.match(line)]


def _only_in(text: str, other: str) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in only_in(text[:_MOST_CHARACTERS], other[:_MOST_CHARACTERS])]
