"""One round with a model: it reads what is due, several projects at a time. No call holds the state lock."""

import asyncio
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from moodloop.model.allowance import Allowance
from moodloop.model.ask import SIDE_BY_SIDE, ask
from moodloop.model.request import ModelError
from moodloop.propose.existing import Existing
from moodloop.propose.model_pass.answer import Answer
from moodloop.propose.model_pass.plan import Batch, Plan, Record
from moodloop.propose.model_pass.question import Question, compose_question, instruction_lines, known_patterns
from moodloop.propose.model_pass.storing import keep_answer, keep_silent, still_sendable
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.health import report_outcome
from moodloop.store.home import Home
from moodloop.store.lock import acquire
from moodloop.store.projects import Projects
from moodloop.store.records import signal_id
from moodloop.store.signals import open_store
from moodloop.store.tombstones import load_tombstones
from moodloop.text.formatting import count
from moodloop_hook.paths import CHILD_VARIABLE

Wanted = Callable[[str], bool]
Progress = Callable[[int, int], None]

# Shares of `batch_characters` that a prompt may hold besides the batch.
_PAST_SHARE = 1 / 5
_INSTRUCTIONS_SHARE = 1 / 3


@dataclass
class ModelPassResult:
    calls: int = 0  # that were answered
    messages: int = 0
    left: str = ""  # what is still unread, and why
    problems: list[str] = field(default_factory=list)


@dataclass
class Preview:
    plan: Plan
    prompts: list[str]

    @property
    def messages(self) -> int:
        return sum(map(_messages_in, self.plan.batches))


def run_model_pass(home: Home, config: Config, asked: bool, wanted: Wanted, progress: Progress) -> ModelPassResult:
    """`asked` means that a person is waiting, who need not sit out a pause. `progress` counts calls."""
    if os.environ.get(CHILD_VARIABLE) or config.reader.backend == "none":
        return ModelPassResult()
    if (lock := acquire(home.cache / "model.lock", wait=False)) is None:
        return ModelPassResult(problems=["the model is busy with another run; what is new will wait for the next"])
    try:
        return _Round(home, config, wanted, asked).run(progress)
    finally:
        os.close(lock)


def preview(home: Home, config: Config, wanted: Wanted = lambda project: True, *, whole: bool = False) -> Preview:
    """The prompts of the next run, or with `whole` of as many runs as it takes.

    A later one of a project will also hold what the model found in the earlier.
    """
    planned = _Round(home, config, wanted, asked=True, whole=whole)
    questions = (planned.question(batch, planned.record) for batch in planned.plan.batches)
    return Preview(planned.plan, [question.request.text for question in questions])


class _Round:
    def __init__(self, home: Home, config: Config, wanted: Wanted, asked: bool, whole: bool = False) -> None:
        self.home, self.config, self.settings = home, config, config.reader
        places = Projects(home).places  # an exclusion holds after a rename, and in every clone
        self.wanted: Wanted = cache(lambda project: wanted(project) and not any(map(config.excludes, places(project))))
        section = "model" if self.settings is config.model else "light_model"
        self.allowance = Allowance(home, section, self.settings, skip_pause=asked)
        self.record = self._load()
        self.read_before = self.record.turns_read
        self.note = "failed sessions", signal_id(self.settings.model_dump_json())  # new settings deserve a new try
        with open_store(home) as store:
            self.failures = store.note(*self.note, dict[str, int]) or {}
        calls = sys.maxsize if whole else self.allowance.left
        self.plan = self.record.plan(self.wanted, calls, self.settings.batch_characters, self.failures)
        self.unread = {passage.turn.turn_id: passage.turn for batch in self.plan.batches for passage in batch.passages}
        self.failed: list[tuple[Batch, ModelError]] = []
        self.result = ModelPassResult()

    def run(self, progress: Progress) -> ModelPassResult:
        keep_silent(self.home, self.config, self.plan.silent, self.record.known)
        limit, result = self.allowance.limit, self.result
        if self.plan.batches:
            progress(0, len(self.plan.batches))
            asyncio.run(self._read_all(progress))
            self._note_failures()
        with open_store(self.home) as store:
            forgotten = load_tombstones(store, self.config).sessions
        if left := (self.plan.left | {turn.session_id for turn in self.unread.values()}) - forgotten:
            result.left = count(len(left), "session") + (f" ({limit})" if self.plan.left and not self.failed else "")
        if self.plan.set_aside:
            sessions = count(len(self.plan.set_aside), "session")
            result.problems.append(f"the model keeps failing on {sessions}, left unread until its settings change")
        return result

    def _note_failures(self) -> None:
        """A failure is put down to the batch only in a run in which another was answered."""
        lead = f"reading with the {self.settings.backend} backend failed: "
        errors = [error for _, error in self.failed[:1]]
        report_outcome(self.home, "model", "".join(lead + error.cause for error in errors))
        self.result.problems += [f"{lead}{error}" for error in errors]
        failures, unread = dict(self.failures), {turn.session_id for turn in self.unread.values()} | self.plan.left
        for batch in self.plan.batches:
            failed = any(batch is other for other, _ in self.failed)
            for turn in (passage.turn for passage in batch.passages):
                if failed:
                    failures[turn.session_id] = batch.failures + 1 if self.result.calls else max(batch.failures, 1)
                elif turn.session_id not in unread:
                    failures.pop(turn.session_id, None)
        with open_store(self.home) as store:
            store.set_note(*self.note, failures)

    def question(self, batch: Batch, record: Record) -> Question:
        size, project, entries = self.settings.batch_characters, batch.project, batch.entries
        shown = {message for passage in batch.passages for message in passage.messages}
        return compose_question(
            entries,
            self.config.proposals,
            record.past(project, int(size * _PAST_SHARE), shown, self.read_before),
            known_patterns(record.known, project, self.wanted),
            instruction_lines(record.known, project, int(size * _INSTRUCTIONS_SHARE)),
        )

    async def _read_all(self, progress: Progress) -> None:
        """A project's batches go one after another, so that each can build on what the last has found."""
        projects = defaultdict(list)
        for batch in self.plan.batches:
            projects[batch.project].append(batch)
        slots = asyncio.Semaphore(SIDE_BY_SIDE)

        async def read_project(batches: list[Batch]) -> None:
            for batch in batches:
                async with slots:
                    if self.failed:  # the calls under way are paid for, and are left to finish
                        return
                    await self._read(batch)
                    progress(self.result.calls, len(self.plan.batches))

        await asyncio.gather(*map(read_project, projects.values()))

    async def _read(self, batch: Batch) -> None:
        record = self._load() if self.result.calls else self.record  # an answer may have added patterns
        with open_store(self.home) as store:  # a session may have been forgotten during the call before
            batch.passages = still_sendable(batch.passages, load_tombstones(store, self.config))
        if batch.entries:
            question = self.question(batch, record)
            try:
                with self.allowance.call():
                    answer = await ask(self.settings, question.request, Answer)
                    ratings = answer.rate(question.ratings)
            except ModelError as error:
                self.failed.append((batch, error))
                return
            self.result.problems += keep_answer(self.home, self.config, batch, question, answer, ratings, record)
            self.result.calls += 1
            self.result.messages += _messages_in(batch)
        for passage in batch.passages:
            self.unread.pop(passage.turn.turn_id, None)

    def _load(self) -> Record:
        with open_store(self.home) as store:
            return Record(
                Existing(self.home, store.history()), load_cursors(store), load_tombstones(store, self.config)
            )


def _messages_in(batch: Batch) -> int:
    return sum("said" in entry.shown for entry in batch.entries)
