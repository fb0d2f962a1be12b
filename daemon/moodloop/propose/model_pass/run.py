"""One pass with a model: it reads, drafts expectations and compares new rules. No call holds the state lock."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from moodloop.backends.contract import ModelError
from moodloop.capture.catch_up import Progress, Wanted
from moodloop.model.ask import SIDE_BY_SIDE, ask
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.model_pass.answer import ReviewingAnswer
from moodloop.propose.model_pass.comparing import compare, due_comparisons
from moodloop.propose.model_pass.drafting import Wording
from moodloop.propose.model_pass.drafting_run import DraftingResult, DraftingRun, drafting_prompts, due_wordings
from moodloop.propose.model_pass.limits import BUSY, allowance_of, is_excluded, may_call, model_lock
from moodloop.propose.model_pass.model_input import ModelInput, compose_input, instruction_lines, known_patterns
from moodloop.propose.model_pass.plan import Batch, Plan, ReadableSessions
from moodloop.propose.model_pass.sendable import still_sendable
from moodloop.propose.model_pass.storing import store_answer, store_silent
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.home import Home
from moodloop.store.outcomes import report_outcome
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.records import signal_id
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones
from moodloop.text.formatting import count

# Shares of `batch_characters` that a prompt may hold besides the batch.
_PAST_SHARE = 1 / 5
_INSTRUCTIONS_SHARE = 1 / 3
# The call after one short session has no room of its own for a review, so it may use what others left.
_SAVED, _MOST_SAVED = ("model", "room for reviews"), 6000  # characters


@dataclass
class ModelPassResult:
    calls: int = 0  # that were answered
    messages: int = 0
    left: str = ""  # what is still unread, and why
    problems: list[str] = field(default_factory=list)
    drafting: DraftingResult = field(default_factory=DraftingResult)


@dataclass
class Preview:
    plan: Plan
    prompts: list[str]
    drafting: list[str]  # they will also have the rules that the model words; last, those that compare rules

    @property
    def messages(self) -> int:
        return sum(batch.messages for batch in self.plan.batches)


def run_model_pass(
    home: Home, config: Config, asked: bool, wanted: Wanted, progress: Progress, analyse: Callable[[], None]
) -> ModelPassResult:
    """Has a model read and draft what is due. `asked` means that a person is waiting, who need not sit out a pause.

    `analyse` is called after the answers of each stage, since what is drafted for depends on what was read.
    """
    if not may_call(config):
        return ModelPassResult()
    with model_lock(home) as is_ours, open_store(home) as store:
        if not is_ours:
            return ModelPassResult(problems=[BUSY])
        model_pass = _ModelPass(store, config, wanted, asked)
        result = model_pass.read(progress)
        if result.calls:
            analyse()
        if not model_pass.error and model_pass.draft(progress).calls:
            analyse()
        if not (model_pass.error or result.drafting.error) and model_pass.compare():
            analyse()
        return result


def preview(home: Home, config: Config, wanted: Wanted, *, whole: bool = False) -> Preview:
    """The prompts of the next run, or with `whole` of as many runs as it takes.

    A later one of a project will also hold what the model found in the earlier.
    """
    with open_store(home) as store:
        planned = _ModelPass(store, config, wanted, asked=True, whole=whole)
        batches, sessions = planned.plan.batches, planned.sessions
        due = {batch.project: list[Wording]() for batch in batches} | due_wordings(sessions.inputs, planned.wanted)
        drafting = drafting_prompts(store, config, planned.wanted, due)
        drafting += [comparison.request.text for comparison in due_comparisons(store, planned.wanted)]
        return Preview(planned.plan, [planned.input_for(batch, sessions).request.text for batch in batches], drafting)


class _ModelPass:
    def __init__(self, store: Store, config: Config, wanted: Wanted, asked: bool, whole: bool = False) -> None:
        self.home, self.config, self.settings = store.home, config, config.message_model
        projects = Projects(self.home)
        self.wanted: Wanted = cache(lambda project: wanted(project) and not is_excluded(config, projects, project))
        self.allowance = allowance_of(self.home, config, asked=asked)
        self.sessions = self._load(store)
        self.read_before = self.sessions.turns_read
        self.note = "failed sessions", signal_id(self.settings.model_dump_json())  # new settings deserve a new try
        self.failures = store.note(*self.note, dict[str, int]) or {}
        self.saved = store.note(*_SAVED, int) or 0
        calls = sys.maxsize if whole else self.allowance.left
        self.plan = self.sessions.plan(self.wanted, calls, self.settings.batch_characters, self.failures)
        self.unread = {turn.id: turn.signal for batch in self.plan.batches for turn in batch.turns}
        self.error: ModelError | None = None  # of the first call that failed
        self.result = ModelPassResult()

    def read(self, progress: Progress) -> ModelPassResult:
        store_silent(self.home, self.plan.silent, self.sessions.inputs)
        limit, result = self.allowance.limit, self.result
        if self.plan.batches:
            progress(0, len(self.plan.batches))
            asyncio.run(self._read_all(progress))
            self._note_failures()
        with open_store(self.home) as store:
            forgotten = load_tombstones(store, self.config).sessions
        if left := (self.plan.left | {turn.session_id for turn in self.unread.values()}) - forgotten:
            result.left = count(len(left), "session") + (f" ({limit})" if self.plan.left and not self.error else "")
        if self.plan.set_aside:
            sessions = count(len(self.plan.set_aside), "session")
            result.problems.append(f"the model keeps failing on {sessions}, left unread until its settings change")
        return result

    def draft(self, progress: Progress) -> DraftingResult:
        read, result = self.result.calls, self.result
        with open_store(self.home) as store:
            due = due_wordings((self._load(store) if read else self.sessions).inputs, self.wanted)
            run = DraftingRun(store, self.config, self.allowance, self.wanted)
            result.drafting = drafting = run.draft(due, lambda done, total: progress(read + done, read + total))
        lead = f"drafting expectations with the {self.settings.backend} backend failed: "
        if drafting.calls or drafting.error:
            report_outcome(self.home, "model", lead + drafting.error.cause if drafting.error else "")
        result.problems += [f"{lead}{drafting.error}"] if drafting.error else []
        if drafting.set_aside:
            rules = count(drafting.set_aside, "rule")
            result.problems.append(f"the model keeps failing to draft for {rules}, left until its settings change")
        return drafting

    def compare(self) -> int:
        """Returns how many calls were answered."""
        with open_store(self.home) as store:
            compared = compare(store, self.settings, self.allowance, self.wanted)
        lead = f"comparing rules with the {self.settings.backend} backend failed: "
        if compared.calls or compared.error:
            report_outcome(self.home, "model", lead + compared.error.cause if compared.error else "")
        self.result.problems += [f"{lead}{compared.error}"] if compared.error else []
        return compared.calls

    def _note_failures(self) -> None:
        """Reports and counts the failures. One is put down to its batch only if another call was answered."""
        lead = f"reading with the {self.settings.backend} backend failed: "
        report_outcome(self.home, "model", lead + self.error.cause if self.error else "")
        self.result.problems += [f"{lead}{self.error}"] if self.error else []
        failures, unread = dict(self.failures), {turn.session_id for turn in self.unread.values()} | self.plan.left
        for batch in self.plan.batches:
            for session in (turn.signal.session_id for turn in batch.turns):
                if batch.has_failed:
                    failures[session] = batch.failures + 1 if self.result.calls else max(batch.failures, 1)
                elif session not in unread:
                    failures.pop(session, None)
        with open_store(self.home) as store:
            store.set_note(*self.note, failures)

    def input_for(self, batch: Batch, sessions: ReadableSessions) -> ModelInput:
        size, project, entries = self.settings.batch_characters, batch.project, batch.entries
        shown = {message for turn in batch.turns for message in turn.messages}
        return compose_input(
            entries,
            self.config.proposals,
            sessions.past(project, int(size * _PAST_SHARE), shown, self.read_before),
            known_patterns(sessions.inputs, project, self.wanted),
            instruction_lines(sessions.inputs, project, int(size * _INSTRUCTIONS_SHARE)),
            [turn.doubtful for turn in batch.turns if turn.doubtful],
            self.saved if batch is self.plan.batches[0] else 0,
        )

    async def _read_all(self, progress: Progress) -> None:
        """Reads projects side by side, and each one's batches in turn, so that they build on what the last found."""
        projects = defaultdict(list)
        for batch in self.plan.batches:
            projects[batch.project].append(batch)
        slots = asyncio.Semaphore(SIDE_BY_SIDE)

        async def read_project(batches: list[Batch]) -> None:
            for batch in batches:
                async with slots:
                    if self.error:  # the calls under way are paid for, and are left to finish
                        return
                    with open_store(self.home) as store:
                        await self._read(store, batch)
                    progress(self.result.calls, len(self.plan.batches))

        await asyncio.gather(*map(read_project, projects.values()))

    async def _read(self, store: Store, batch: Batch) -> None:
        sessions = self._load(store) if self.result.calls else self.sessions  # an answer may have added patterns
        # A session may have been forgotten during the call before.
        batch.turns = still_sendable(batch.turns, load_tombstones(store, self.config))
        if batch.entries:
            model_input = self.input_for(batch, sessions)
            try:
                with self.allowance.call():
                    answer = await ask(self.settings, model_input.request, ReviewingAnswer)
                    ratings = answer.rate(model_input.ratings)
            except ModelError as error:
                self.error, batch.has_failed = self.error or error, True
                return
            self.result.problems += store_answer(self.home, batch, model_input, answer, ratings, sessions)
            with open_store(self.home) as store:  # the cache may have been deleted during the call
                store.set_note(*_SAVED, min(_MOST_SAVED, (store.note(*_SAVED, int) or 0) + model_input.unused))
            self.result.calls += 1
            self.result.messages += batch.messages
        for turn in batch.turns:
            self.unread.pop(turn.id, None)

    def _load(self, store: Store) -> ReadableSessions:
        inputs = AnalysisInputs(self.config, History(store), load_proposals(self.home, projects=store.projects))
        return ReadableSessions(inputs, load_cursors(store).values(), load_tombstones(store, self.config))
