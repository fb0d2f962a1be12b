"""Works out every change first and writes afterwards, so that one bad file stops an install before it starts."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.install.edits import InstallEdit
from moodloop.install.receipts import Receipt, load_receipt, make_receipt, receipt_file, save_receipt
from moodloop.install.their_files import check_writable, read_exactly, remove_leftovers, write_in_place
from moodloop.store.home import Home


@dataclass(frozen=True)
class Change:
    edit: InstallEdit
    before: str
    after: str

    @property
    def is_update(self) -> bool:
        """Whether the file holds something of ours already."""
        return self.edit.remove(self.before) != self.before


def changes_to_install(edits: Sequence[InstallEdit]) -> list[Change]:
    return [change for edit in edits if (change := _change(edit, edit.add))]


def changes_to_uninstall(edits: Sequence[InstallEdit]) -> list[Change]:
    return [change for edit in edits if (change := _change(edit, edit.remove))]


def has_ours(edit: InstallEdit) -> bool:
    return _change(edit, edit.remove) is not None


def is_connected(edits: Iterable[InstallEdit]) -> bool:
    """Whether a host's hooks are in place. Settings that do not parse run none."""
    try:
        return any(has_ours(edit) for edit in edits if edit.essential)
    except MoodloopError:
        return False


def install(home: Home, changes: list[Change]) -> None:
    for change in changes:
        check_writable(change.edit.path)
    for change in changes:  # before any folder is made, since a receipt says which ones were missing
        if not change.is_update:
            target = change.edit.path.resolve()
            receipt = make_receipt(target, change.before, change.edit.remove(change.after))
            if receipt.created and (killed := load_receipt(home, target)):  # that run may have made the folder
                receipt.created = max(receipt.created, killed.created)
            save_receipt(home, target, receipt)
    for change in changes:
        write_in_place(change.edit.path, change.after)


def uninstall(home: Home, changes: list[Change]) -> None:
    for change in changes:
        check_writable(change.edit.path)
    for change in changes:
        target = change.edit.path.resolve()
        receipt = load_receipt(home, target) or Receipt(created=1)
        text = receipt.restore(change.after)
        if text or not receipt.created:
            write_in_place(target, text)
        else:
            target.unlink()
            _remove_made_folders(target, receipt)
        with contextlib.suppress(OSError):  # a read-only state folder must not keep anyone connected
            receipt_file(home, target).unlink()


def clear_up_killed_run(home: Home, edits: Sequence[InstallEdit]) -> None:
    """Deletes the temporary files and the empty folders that a killed install or uninstall has left."""
    remove_leftovers(home, [edit.path for edit in edits])
    for target in (Path(os.path.realpath(edit.path)) for edit in edits):
        if not os.path.lexists(target) and (receipt := load_receipt(home, target)):
            _remove_made_folders(target, receipt)


def _change(edit: InstallEdit, apply: Callable[[str], str]) -> Change | None:
    before = read_exactly(edit.path)
    try:
        after = apply(before)
    except MoodloopError as error:
        raise MoodloopError(f"{edit.path}: {error}") from error
    return None if after == before else Change(edit, before, after)


def _remove_made_folders(path: Path, receipt: Receipt) -> None:
    with contextlib.suppress(OSError):  # something else has been put there
        for folder in path.parents[: max(receipt.created - 1, 0)]:
            if folder.exists():
                folder.rmdir()
