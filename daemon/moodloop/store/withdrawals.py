"""What the person has called wrong. The store leaves it out of the signals that it hands on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from moodloop.store.patterns import PatternKind
from moodloop.store.records import Match, Reading, Signal, Tally, Withdrawal, Withdrawn, rating_id_of, subject_of

S = TypeVar("S", bound=Signal)


class Withdrawals:
    def __init__(self, records: Iterable[Withdrawal] = ()) -> None:
        self.all = [record for record in records if not record.undone]
        self._ratings = {rating_id_of(each.host, each.message_id) for each in self.all if not each.patterns}
        self._by_subject: dict[str, list[Withdrawal]] = defaultdict(list)
        for record in self.all:
            self._by_subject[record.subject].append(record)

    def cover(self, subject: str, pattern: str = "") -> bool:
        """Whether a message, turn or edit is withdrawn as a whole, or else from this pattern or expectation."""
        return any(_covers(record, pattern) for record in self._by_subject.get(subject, ()))

    def of_reading(self, reading_id: str, refuted_by: str) -> Withdrawn:
        """How much of a reading is withdrawn. `refuted_by` is the id of the rating that refuted it, if any."""
        return "findings" if self.cover(reading_id) else "refutation" if refuted_by in self._ratings else ""

    def in_force(self, signals: Iterable[S]) -> Iterator[S]:
        """The signals that still count. A reading stays, as its turn took place, and says itself what is withdrawn."""
        for signal in signals:
            if isinstance(signal, Reading) or (subject := subject_of(signal)) not in self._by_subject:
                yield signal
            elif isinstance(signal, Tally):
                yield replace(
                    signal, broken={key: n for key, n in signal.broken.items() if not self.cover(subject, key)}
                )
            elif isinstance(signal, Withdrawal) or not self.cover(
                subject, signal.pattern if isinstance(signal, Match) else ""
            ):
                yield signal


def _covers(record: Withdrawal, pattern: str) -> bool:
    # A model that finds the same habit again gives it a new name, so none that it words later may claim the subject.
    is_renamed = PatternKind.of(pattern) == PatternKind.MODEL and pattern not in record.spared
    return not record.patterns or pattern in record.patterns or is_renamed
