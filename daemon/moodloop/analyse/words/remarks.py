"""What the person said, message by message and sentence by sentence."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from moodloop.analyse.words.gist import Gist, gist_of, stances
from moodloop.base.text import one_line
from moodloop.sense.instructions.language import language_of, languages
from moodloop.sense.instructions.phrases import fold
from moodloop.sense.instructions.sentences import split_sentences
from moodloop.store.records import Instruction, Rating
from moodloop.store.signals import History

# One sentence of a longer complaint may well be about something else.
_SHORT_COMPLAINT = 2
_TOO_LONG_TO_RETYPE = 140


@dataclass(slots=True)
class Remark:
    """One time that a sentence was said."""

    signal: Instruction | Rating
    complaint: Rating | None = None


@dataclass(eq=False)
class Sentence:
    """A wording, studied once however often it was used."""

    text: str
    remarks: list[Remark] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.folded = fold(self.text)
        self.language = language_of(self.folded)

    @cached_property
    def gist(self) -> Gist:
        return gist_of(self.text, self.language)

    @cached_property
    def in_english(self) -> "Sentence | None":
        """None if that is what it is in."""
        english = languages()[0]
        if self.language is english:
            return None
        glossed = Sentence(one_line(self.language.in_english(self.folded)))
        glossed.language = english
        return glossed

    @cached_property
    def refused(self) -> list[tuple[int, int]]:
        """The stretches that name what is not wanted."""
        return [(start, end) for start, end, stance in stances(self.folded, self.language) if stance == "unwanted"]

    @cached_property
    def fresh_remarks(self) -> list[Remark]:
        """Nobody types a long sentence twice: the prompt was sent again. Unless it lays down a rule, it counts once."""
        if len(self.text) <= _TOO_LONG_TO_RETYPE:
            return self.remarks
        standing = self.language.pattern("standing", "reminders")
        lays_down = any(standing.match(clause) for _, clause in self.language.clauses(self.folded))
        return self.remarks if lays_down else self.remarks[:1]

    @property
    def has_rider(self) -> bool:
        return self.language.has_rider(self.folded)

    def has(self, *lists: str) -> bool:
        return self.language.has(self.folded, *lists)


def sentences_of(history: History) -> list[Sentence]:
    """A message that was both rated and kept as an instruction counts once."""
    said: dict[str, list[Remark]] = defaultdict(list)
    complaints = {_message(rating): rating for rating in history.ratings if rating.is_complaint}
    of_complaint = {message: _split(rating.excerpt) for message, rating in complaints.items()}
    for message, rating in complaints.items():
        for text in of_complaint[message]:
            said[text].append(Remark(rating, rating if len(of_complaint[message]) <= _SHORT_COMPLAINT else None))
    for instruction in history.instructions:
        for text in _split(instruction.excerpt):
            if text not in of_complaint.get(_message(instruction), ()):
                said[text].append(Remark(instruction))
    return [Sentence(text, remarks) for text, remarks in said.items()]


def once_per_message(remarks: list[Remark]) -> list[Instruction | Rating]:
    """The remarks' signals, in the order given."""
    found: dict[tuple[str, str], Instruction | Rating] = {}
    for remark in remarks:
        found.setdefault(_message(remark.signal), remark.signal)
    return list(found.values())


def _message(signal: Instruction | Rating) -> tuple[str, str]:
    return signal.host, signal.message_id or signal.id


def _split(excerpt: str | None) -> list[str]:
    return list(dict.fromkeys(one_line(sentence) for sentence in split_sentences(excerpt or "")))
