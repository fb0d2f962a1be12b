"""The files that a project has, or would have if all of it were checked out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.read.git import GitError, git, ignored
from moodloop.store.files import read_bytes
from moodloop_hook.project import checkout_of

# What tools make, whether or not a .gitignore says so.
BUILT = re.compile(
    r"(?:^|/)(?:node_modules|dist|build|out|target|coverage|htmlcov|vendor|tmp|temp|logs?|\.?venv|\.?cache|__\w+__"
    r"|_?generated|gen|_build|_site|site-packages|\.(?:git|next|nuxt|turbo|tox|svelte-kit|terraform|\w+_cache))(?:/|$)"
)
_NOT_WALKED = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", ".tox", "target"})
_ROUTE_GROUP = re.compile(r"/\([\w-]+\)(?=/)")  # people leave it out of `app/(shop)/cart`
_MOST_FILES = 300_000
_LARGEST_FILE = 512 * 1024
_MOST_CODE = 32 * 1024 * 1024
_NOT_CODE = re.compile(r"\.(?:md[cx]?|rst|txt|lock|png|jpe?g|gif|svg|pdf|woff2?|jsonl|csv|snap|map|gz|zip)$|lock\.")


class Tree:
    """Names are relative to `root`: the top of the project's repository, since a line may start from there."""

    def __init__(self, project: Path) -> None:
        self.root = Path(checkout_of(str(project)) or project)
        self.files = self._tracked() or list(islice(self._walked(), _MOST_FILES + 1))
        if len(self.files) > _MOST_FILES:
            raise MoodloopError("it has too many files")
        folders = {name[:at] for name in self.files for at, sign in enumerate(name) if sign == "/"}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in (*self.files, *folders):
            self._by_stem[_stem(name)].append(name)
        self.submodules = re.findall(r"^\s*path\s*=\s*(.+?)\s*$", self.text(".gitmodules") or "", re.M)

    def ending_in(self, name: str) -> list[str]:
        """The files and folders that the name may be short for: `api/user` for `src/api/user.ts`, too."""
        # TypeScript imports `a.ts` as `a.js`, and `a.example.yml` is there to be copied to `a.yml`.
        stem, ending = os.path.splitext(f"/{name}".casefold())
        endings = r"\.[cm]?[jt]sx?" if ending in (".js", ".mjs") else re.escape(ending)
        fits = re.compile(rf"{re.escape(stem)}(?:\.(?:example|sample|template|dist))?{endings}(?:\.[\w.]+)?$")
        return [
            each
            for each in self._by_stem.get(_stem(name), ())
            if fits.search(_ROUTE_GROUP.sub("", f"/{each}".casefold()))
        ]

    def is_unseen(self, name: str) -> bool:
        """Whether it would lie behind a link, or in a submodule that is not checked out."""
        above = [name[:at] for at, sign in enumerate(name) if sign == "/"]
        return any(
            os.path.islink(self.root / folder) or (folder in self.submodules and not self._is_checked_out(folder))
            for folder in above
        )

    def ignored(self, names: list[str]) -> set[str]:
        return ignored(self.root, names) if names else set()

    def is_in_code(self, name: str) -> bool:
        """Whether the project's code or settings spell the name out, as they do for a file that a program makes."""
        word = os.fsencode(name.strip("/"))
        spellings = [word] if re.search(rb"[./]", word) else [word + b"/", b'"%s"' % word, b"'%s'" % word]
        return any(each in self._code for each in spellings)

    def text(self, name: str) -> str | None:
        data = self._bytes(name)
        return None if data is None else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def _code(self) -> bytes:
        code = bytearray()
        for name in sorted(self.files, key=lambda name: name.count("/")):
            if len(code) < _MOST_CODE and not _NOT_CODE.search(name):
                code += self._bytes(name) or b""
        return bytes(code)

    def _bytes(self, name: str) -> bytes | None:
        with suppress(MoodloopError, OSError):
            if (self.root / name).is_file():
                return read_bytes(self.root / name, _LARGEST_FILE)
        return None

    def _is_checked_out(self, folder: str) -> bool:
        return os.path.exists(self.root / folder / ".git")

    def _tracked(self) -> list[str]:
        """What git lists, with what a sparse checkout leaves out, and without what was deleted."""
        try:
            rows = git(self.root, "ls-files", "-ztcod", "--exclude-standard").split("\0")[:-1]
        except GitError:
            return []
        deleted = {row[2:] for row in rows if row[0] == "R"}
        return [row[2:].rstrip("/") for row in rows if row[2:] not in deleted]

    def _walked(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name not in _NOT_WALKED]
            prefix = f"{os.path.relpath(folder, self.root)}/".removeprefix("./")
            yield from (prefix + name for name in files)


def _stem(name: str) -> str:
    return name.rpartition("/")[2].lstrip(".").partition(".")[0].casefold()
