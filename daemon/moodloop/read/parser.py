"""What the parsers of all JSONL hosts share: a parser is fed records in file order, and assembles turns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from moodloop.read.reader import Omissions
from moodloop.read.turns import Message, Step, Turn
from moodloop.read.values import digest, mappings, moment, string, truncate, unwrapped

# Limits in characters. A longer text keeps its head and tail; a longer original file is left out.
MAX_OUTPUT = 20_000
MAX_TEXT = 100_000
MAX_CODE = 500_000
# Once a turn holds this much, its further steps keep only a little each.
MAX_TURN = 16_000_000
MAX_WHEN_FULL = 1_000

REMEMBERED_RECORDS = 100_000  # how far back a branch can start and still find its turn


class HistoryNeeded(Exception):
    """A record refers to something before the bookmark, so the file must be read from its start."""


@dataclass(slots=True)
class Bookmark:
    offset: int = 0
    state: dict[str, Any] = field(default_factory=dict)  # a `ParserState`
    size: int = field(default=0, compare=False)  # of the file when it was read
    checksum: int = field(default=0, compare=False)  # of some of it, to notice that it has been rewritten
    bad_before: int = field(default=0, compare=False)  # how many bad lines come before `offset`


class ParserState(msgspec.Struct, omit_defaults=True):
    """All that a parser carries from one turn to the next. A host adds its own fields in a subclass."""

    session_id: str = ""
    cwd: str = ""
    remote: str = ""
    model: str = ""
    headless: bool = False
    subagent: bool = False
    parent_id: str = ""  # the turn that a new one would follow


class Parser(ABC):
    host: ClassVar[str]
    record_types: ClassVar[frozenset[str]]  # the ones that it reads; a malformed record of another type is no loss
    state_type: ClassVar[type[ParserState]] = ParserState
    decoder: msgspec.json.Decoder[Any]  # of one line, into what `feed` takes

    def __init__(self, path: Path, start: Bookmark, omissions: Omissions) -> None:
        self.path, self.name = path, Path(path.name.removesuffix(".zst")).stem  # it stands in for a session's id
        self.context = msgspec.convert(start.state if start.offset else {}, self.state_type)
        self.offset = self.start_offset = start.offset
        self.now: object = None  # the current record's time, parsed only when needed
        self.closed: list[Turn] = []
        self.turn: Turn | None = None
        self.turn_of: dict[str, str] = {}  # by the id of a record
        self.machine_written = omissions.machine_written
        self.reset()

    @staticmethod
    @abstractmethod
    def recognises(record: dict[str, Any]) -> bool:
        """Whether only this host writes such a record."""

    @abstractmethod
    def feed(self, record: Any) -> None:
        """Takes the next record."""

    def reset(self) -> None:
        """Forgets what belongs to one turn."""
        self.calls: dict[str, list[Step]] = {}
        self.background: dict[str, Step] = {}
        self.said: list[str] = []
        self.heard: set[str] = set()
        self.last_time: object = None
        self.held = 0  # characters

    def begin(self, turn_id: str, prompt: str = "", typed: str = "", pictured: bool = False) -> Turn:
        """Starts a turn at the current record. `typed` is the part of the prompt that a person wrote."""
        self.close(complete=True)
        context = self.context
        self.turn = Turn(
            prompt=truncate(prompt, MAX_TEXT),
            id=turn_id,
            parent_id=context.parent_id,
            host=self.host,
            session_id=context.session_id or self.name,
            timestamp=moment(self.now),
            cwd=context.cwd,
            model=context.model,
            headless=context.headless,
            complete=False,
            bookmark=Bookmark(self.offset, msgspec.to_builtins(context)),
        )
        context.parent_id, self.last_time = turn_id, self.now
        if typed != prompt.strip() or context.headless:
            self.machine_written.add(turn_id)
        if (typed or pictured) and not context.headless:
            message = Message(turn_id, truncate(typed, MAX_TEXT), self.turn.timestamp, pictured=pictured)
            self.turn.messages.append(message)
        return self.turn

    def close(self, complete: bool = False) -> None:
        if turn := self.turn:
            turn.complete |= complete
            turn.ended = max(turn.timestamp, moment(self.last_time))
            self.closed.append(turn)
        self.turn = None
        self.reset()

    def end_of_file(self, cut: bool) -> None:
        """Closes the last turn. `cut` tells that the last line is half written."""
        self.close()

    def working(self, record_id: str, model: str | None = None) -> Turn:
        """The turn that the agent is now at work on. Where the prompt is lost, it starts here."""
        self.context.model = model or self.context.model
        turn = self.turn or self.begin(record_id or digest(self.name, self.offset))
        turn.model, turn.complete, self.last_time = self.context.model, False, self.now
        return turn

    def say(self, text: str, reply_id: str = "", continued: bool = False) -> None:
        """Takes the agent's text, which is the reply until a call follows it."""
        if self.turn and (text := text.strip()):
            self.turn.reply = truncate(f"{self.turn.reply}\n\n{text}".lstrip() if continued else text, MAX_TEXT)
            self.turn.reply_id = reply_id
            self.said = [*self.said[-3:], text]

    def call(self, call_id: str, name: str, steps: list[Step]) -> None:
        if not (turn := self.turn) or call_id in self.calls:
            return
        steps = steps or [Step("other")]
        if self.said:
            steps[0].text = self.keep("\n\n".join(self.said), MAX_OUTPUT)
            turn.reply, turn.reply_id, self.said = "", "", []
        for step in steps:
            step.name = name
            if step.command:
                step.command = self.keep(step.command, MAX_TEXT)
            elif step.old or step.new:
                step.old, step.new = self.keep(step.old, MAX_CODE), self.keep(step.new, MAX_CODE)
        turn.steps += steps
        if call_id:
            self.calls[call_id] = steps

    def result(self, call_id: str, output: str, ok: bool | None, original: object = None) -> list[Step]:
        """Completes the steps of a call, and returns them."""
        steps = self.calls.get(call_id, [])
        output = self.keep(output, MAX_OUTPUT)
        for step in steps:
            step.output, step.ok = output, ok
        if steps:
            self.last_time = self.now
        if isinstance(original, str) and len(original) <= MAX_CODE:
            for step in steps:  # each edit finds the file as the one before left it
                if self.held >= MAX_TURN:
                    break
                step.original = self.keep(original, MAX_CODE)
                original = original.replace(step.old, step.new, 1)
        return steps

    def refuse(self, steps: list[Step], by_person: bool = False) -> None:
        """Marks a call as never run. In a headless run, a program answers in the person's place."""
        for step in steps:
            step.ok, step.rejected = False, by_person and not self.context.headless
            step.blocked = not step.rejected

    def background_result(self, job: str, output: str, ok: bool | None) -> None:
        """Joins late news of a command to the step that started it."""
        if step := self.background.get(job):
            if output:
                step.output = self.keep(output, MAX_OUTPUT)
            if ok is not None:
                step.ok = ok

    def keep(self, text: str, limit: int) -> str:
        if len(text) > MAX_WHEN_FULL:
            text = truncate(text, limit if self.held < MAX_TURN else MAX_WHEN_FULL)
        self.held += len(text)
        return text

    def aside(self, typed: str, pictured: bool = False, whole: str = "") -> None:
        """Adds text typed mid-turn. Its id comes from its words, since hosts log it twice or with no id.

        `whole` is all that came, of which a machine may have written some or everything.
        """
        if not (turn := self.turn):
            return
        if (came := unwrapped(whole) or typed) and (came != typed or turn.headless):
            self.machine_written.add(digest(turn.id, came))
        if typed and not turn.headless and (key := digest(turn.id, typed)) not in self.heard:
            self.heard.add(key)
            turn.messages.append(Message(key, truncate(typed, MAX_TEXT), moment(self.now), len(turn.steps), pictured))

    def answered(self, answers: Iterable[object], questions: object) -> None:
        """Adds the answers to the agent's questions as typed text, but for its own options and bare numbers."""
        options = (option for question in mappings(questions) for option in mappings(question.get("options")))
        labels = sorted(filter(None, (string(option.get("label")) for option in options)), key=len, reverse=True)
        for answer in answers:
            if isinstance(answer, str):
                for label in labels:  # several choices are joined by commas
                    answer = f", {answer}, ".replace(f", {label}, ", ", ")[2:-2]
                if any(character.isalpha() for character in answer):
                    self.aside(answer.strip())

    def finish(self, interrupted: bool = False) -> None:
        if self.turn:
            self.turn.complete = True
            if interrupted:
                self.turn.interrupted, self.last_time = True, self.now

    def follow(self, record_id: str) -> None:
        """Moves to the branch on which that earlier record lies."""
        if self.start_offset and self.offset == self.start_offset:
            return  # the bookmark has the answer
        if (turn_id := self.turn_of.get(record_id)) is not None:
            self.context.parent_id = turn_id
        elif self.start_offset:
            raise HistoryNeeded

    def remember(self, record_id: str) -> None:
        self.turn_of[record_id] = self.context.parent_id
        if len(self.turn_of) > REMEMBERED_RECORDS:
            self.turn_of = dict(islice(self.turn_of.items(), REMEMBERED_RECORDS // 2, None))
