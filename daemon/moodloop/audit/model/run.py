"""Makes the calls that an audit is due, and stores each answer as it comes. No call holds the state lock."""

import asyncio
from collections.abc import Callable, Iterable, Sized
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from moodloop.audit.model.calls import Auditor
from moodloop.audit.model.drafts import LinesAnswer, SettledDrafts
from moodloop.backends.contract import ModelError, Request
from moodloop.capture.catch_up import Progress
from moodloop.model.answers import Shape
from moodloop.model.ask import ask
from moodloop.propose.model_pass.limits import BUSY, allowance_of, is_excluded, may_call, model_lock
from moodloop.propose.model_pass.past_steps import count_deletions
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine, lines_of
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.outcomes import report_outcome
from moodloop.store.records import Drafting
from moodloop.store.signals import Store, open_store
from moodloop_hook.project import projects_of

_EXCLUDED = "no model was asked about what `exclude_projects` covers"
_DELETED = "history was deleted while the model was at work, so it was asked no more"


@dataclass
class AskingResult:
    calls: int = 0  # that were answered
    left: int = 0  # lines that wait for another run
    problems: list[str] = field(default_factory=list)


class _Stopped(Exception):
    """No more calls may be made in this run."""


def ask_about_lines(
    home: Home, config: Config, project: str, files: Iterable[InstructionFile], progress: Progress
) -> AskingResult:
    """Has a model draft and compare what is due of these files' lines."""
    if not may_call(config):
        return AskingResult()
    with model_lock(home) as is_ours, open_store(home) as store:
        if not is_ours:
            return AskingResult(problems=[BUSY])
        files = list(files)
        sendable = _sendable(store, config, project, files)
        result = _Run(store, config, project, _lines(sendable), progress).ask()
        result.problems += [_EXCLUDED] * (sendable != files)
        return result


def prompts(home: Home, config: Config, project: str, files: Iterable[InstructionFile]) -> list[str]:
    """The prompts that are due, without any for drafts that have yet to be written."""
    with open_store(home) as store:
        auditor = Auditor(store, config, project, _lines(_sendable(store, config, project, files)))
        first = [auditor.request(question).text for question in auditor.questions()]
        return first + [request.text for _, request in auditor.second_calls(auditor.unsettled())]


def _sendable(store: Store, config: Config, project: str, files: Iterable[InstructionFile]) -> list[InstructionFile]:
    """None of an excluded project's, nor one that was named or linked to and lies in another that is excluded."""

    def may_be_sent(folder: Path) -> bool:
        others = [] if Path(project).is_relative_to(folder) else [str(folder), *projects_of(str(folder))]
        return not any(is_excluded(config, store.projects, each) for each in (project, *others))

    return [file for file in files if may_be_sent(file.path.parent)]


def _lines(files: Iterable[InstructionFile]) -> list[InstructionLine]:
    return [line for file in files for line in lines_of(file)]


class _Run:
    def __init__(
        self, store: Store, config: Config, project: str, lines: list[InstructionLine], progress: Progress
    ) -> None:
        self._store, self._config, self._progress = store, config, progress
        self._deletions = count_deletions(store)
        self._allowance = allowance_of(store.home, config, asked=True)
        self._auditor = Auditor(store, config, project, lines)
        self._result = AskingResult()

    def ask(self) -> AskingResult:
        auditor, waiting = self._auditor, self._auditor.questions()
        drafts = {draft.wording: draft for draft in auditor.unsettled()}
        with suppress(_Stopped):
            while waiting:
                request, records_of = auditor.request(waiting[0]), partial(auditor.records, waiting[0])
                records = self._call(request, LinesAnswer, records_of, waiting)
                drafts |= {record.wording: record for record in records if record.expect}
                del waiting[0]
            second = list(auditor.second_calls([*drafts.values()]))
            for number, (sent, request) in enumerate(second):
                records = self._call(request, SettledDrafts, partial(auditor.final_records, sent), second[number:])
                drafts |= {record.wording: record for record in records}
        left = {key for question in waiting for key in question.to_compare | question.to_draft}
        left |= {key for key, draft in drafts.items() if not draft.settled}
        self._result.left = sum(key in left for key in auditor.answers.keys.values())
        return self._result

    def _call(
        self, request: Request, shape: type[Shape], records_of: Callable[[Shape], list[Drafting]], due: Sized
    ) -> list[Drafting]:
        """Makes the first of the calls that are `due`, and returns what it stored."""
        settings, result = self._config.message_model, self._result
        if not self._allowance.left:
            raise self._stopped(f"the model was asked no more, since {self._allowance.limit}")
        if self._deletions != count_deletions(self._store):
            raise self._stopped(_DELETED)
        self._progress(result.calls, result.calls + len(due))
        try:
            with self._allowance.call():
                records = records_of(asyncio.run(ask(settings, request, shape)))
        except ModelError as error:
            lead = f"auditing with the {settings.backend} backend failed: "
            report_outcome(self._store.home, "model", lead + error.cause)
            raise self._stopped(f"{lead}{error}") from error
        report_outcome(self._store.home, "model")
        result.calls += 1
        if not self._auditor.past.store_answer(self._store, self._config, records):
            raise self._stopped(_DELETED)
        self._progress(result.calls, result.calls + len(due) - 1)
        return records

    def _stopped(self, problem: str) -> _Stopped:
        self._result.problems.append(problem)
        return _Stopped()
