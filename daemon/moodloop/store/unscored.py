"""The sessions whose edits have yet to get their quality scores, and which must not pass for clean ones.

The list is not in cache/, since a host may delete a transcript before it is scored. It holds digests, as a clear does.
"""

from collections.abc import Iterable

from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.signals import Store
from moodloop.store.tombstones import session_digest
from moodloop.text.decoding import decode


class Unscored:
    """The list as it was when this was made. Hold the state lock from then on to change it."""

    def __init__(self, home: Home) -> None:
        self.path = home.root / "unscored.txt"
        self._digests = set(decode(self.path.read_bytes(), "replace").split()) if self.path.is_file() else set()

    def __bool__(self) -> bool:
        return bool(self._digests)

    def __contains__(self, session_id: str) -> bool:
        return bool(self._digests) and session_digest(session_id) in self._digests

    def change(self, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        before = self._digests
        self._digests = before.union(map(session_digest, add)).difference(map(session_digest, remove))
        if self._digests and self._digests != before:
            write_atomically(self.path, "".join(f"{digest}\n" for digest in sorted(self._digests)))
        elif before and not self._digests:
            self.path.unlink(missing_ok=True)


def unscored_sessions(store: Store) -> set[str]:
    """The ids of those that are on record."""
    unscored = Unscored(store.home)
    return {session_id for session_id in store.session_ids() if session_id in unscored} if unscored else set()
