"""What uninstall needs to restore a file byte for byte.

Taking our entries out gives back nearly the old text, but cannot tell `{ }` from `{}`, or an empty list of the
person's from one of ours. A receipt holds just that difference. It is no copy, since settings often hold keys.
"""

import difflib
import hashlib
import os
import re
from pathlib import Path

import msgspec

from moodloop.store.files import write_atomically
from moodloop.store.home import Home

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\s+|\w+|.', re.S)


class Receipt(msgspec.Struct):
    v: int = 1
    created: int = 0  # how many parts at the end of the file's path did not exist
    digest: str = ""  # of the text to which `repairs` apply
    repairs: tuple[tuple[int, int, str], ...] = ()  # a range of tokens, and what stood there

    def restore(self, text: str) -> str:
        """The text as it was before install, if nothing but our entries has changed since. Otherwise `text`."""
        if _digest(text) != self.digest:
            return text
        tokens = _TOKEN.findall(text)
        for start, end, original in reversed(self.repairs):
            tokens[start:end] = [original]
        return "".join(tokens)


def make_receipt(path: Path, original: str, without_ours: str) -> Receipt:
    have, want = _TOKEN.findall(without_ours), _TOKEN.findall(original)
    steps = difflib.SequenceMatcher(None, have, want).get_opcodes() if have != want else []
    repairs = tuple((start, end, "".join(want[a:b])) for step, start, end, a, b in steps if step != "equal")
    created = sum(not part.exists() for part in (path, *path.parents))
    return Receipt(created=created, digest=_digest(without_ours), repairs=repairs)


def save_receipt(home: Home, path: Path, receipt: Receipt) -> None:
    write_atomically(receipt_file(home, path), msgspec.json.encode(receipt))


def load_receipt(home: Home, path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(receipt_file(home, path).read_bytes(), type=Receipt)
    except (OSError, ValueError):
        return None


def receipt_file(home: Home, path: Path) -> Path:
    return home.root / "installed" / f"{_digest(str(path))[:16]}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
