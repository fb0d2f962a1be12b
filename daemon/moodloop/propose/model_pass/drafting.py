"""Has a model draft expectations for any texts of one scope: what it is asked, and what is kept of its answer.

A first draft that fails its trial, or that reports a breach, goes back once with what it met. The second is final.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from moodloop.backends.contract import ModelError, Request
from moodloop.errors import MoodloopError
from moodloop.model.request import compose_request, prompt_file
from moodloop.propose.drafted import wording_of
from moodloop.propose.model_pass.past_steps import PastSteps
from moodloop.propose.model_pass.steps_view import PastTurn, breaches_view, history_view, missed_view
from moodloop.propose.trial import Trial, Trials
from moodloop.store.expectations import parse_expectation
from moodloop.store.records import Drafting, Instruction, Signal, signal_id
from moodloop.text.formatting import count, hidden_characters
from moodloop.text.redact import holds_secret, redacted_excerpt
from moodloop_hook.project import USER_SCOPE

MOST_RULES = 40  # in one call

_RULE_LIMIT = 600
_LONGEST_DRAFT = 800


@dataclass
class Wording:
    """A text that is to be given an expectation."""

    text: str
    evidence: Sequence[Signal] = ()  # what it rests on: the expectation must not miss those turns
    first: Drafting | None = None  # the draft that the model has yet to settle


def _as_text(expect: object) -> object:
    """The draft as YAML. Models often answer with the object itself, or with a `\\b` that JSON reads as a backspace."""
    if isinstance(expect, str):
        return expect.replace("\b", r"\b")
    return None if expect is None else json.dumps(expect)


DraftText = Annotated[str | None, BeforeValidator(_as_text)]


class ModelDraft(BaseModel):
    id: str
    expect: DraftText = None


class ModelDrafts(BaseModel):
    expectations: list[ModelDraft] = []


class Drafter:
    def __init__(self, trials: Trials, scope: str) -> None:
        self._trials, self._scope = trials, scope
        self.past = PastSteps(trials, scope)

    def request(self, wordings: Sequence[Wording]) -> Request:
        rules = [{"id": key, **self._shown(wording)} for key, wording in _numbered(wordings).items()]
        material: dict[str, object] = {"scope": "every project" if self._scope == USER_SCOPE else "one project"}
        if not (rules and all("breaches" in rule and "problem" not in rule for rule in rules)):
            material["history"] = history_view([*self.past.turns.values()], (wording.text for wording in wordings))
        prompts = ["drafter", "redrafter"] if any(wording.first for wording in wordings) else ["drafter"]
        return compose_request("\n\n".join(map(prompt_file, prompts)), material | {"rules": rules}, ModelDrafts)

    def records(self, wordings: Sequence[Wording], answer: ModelDrafts) -> list[Drafting]:
        """What is to be stored, for each wording in its order. One that the answer leaves out has no expectation."""
        asked, given = _numbered(wordings), {draft.id: draft.expect for draft in answer.expectations}
        if not asked.keys() & given:
            raise ModelError(f"the answer is about none of the {count(len(asked), 'rule')} that it was asked about")
        return [self._record(wording, usable_text(given.get(key))) for key, wording in asked.items()]

    def _record(self, wording: Wording, draft: str) -> Drafting:
        trial, problem = self._tried(draft, wording) if draft else (None, "")
        settled = bool(wording.first) or not (problem or (trial and trial.breaches))
        if settled:
            draft = trial.expectation.model_dump_json(exclude_none=True) if trial and not problem else ""
        digest = wording_of(wording.text)
        return Drafting(
            **self.past.filing(wording.first),
            id=signal_id("drafting", digest, self._scope, str(settled)),
            wording=digest,
            expect=usable_text(draft),  # YAML's escapes can hide a secret until it has been read
            settled=settled,
        )

    def _tried(self, draft: str, wording: Wording) -> tuple[Trial | None, str]:
        """The draft's trial, if it can be read, and what is wrong with it."""
        try:
            trial = self._trials.run(parse_expectation(draft), self._scope, wording.evidence)
        except MoodloopError as error:
            return None, str(error)
        return trial, trial.problem

    def _shown(self, wording: Wording) -> dict[str, object]:
        shown: dict[str, object] = {"rule": redacted_excerpt(wording.text, _RULE_LIMIT)}
        if not wording.first:
            return shown
        trial, problem = self._tried(wording.first.expect, wording)
        shown |= {"draft": wording.first.expect} | ({"problem": problem} if problem else {})
        if trial and trial.applied:
            shown["tried"] = f"broken in {trial.broken} of {count(trial.applied, 'turn')}"
        if trial and problem and (missed := list(self._complained_of(trial))):
            shown["missed"] = missed_view(missed)
        if trial and trial.breaches:
            steps = {each.turn_id: each.step for each in trial.breaches}
            shown["breaches"] = breaches_view(trial.expectation, self.past.at(steps))
        return shown

    def _complained_of(self, trial: Trial) -> Iterator[PastTurn]:
        """The turns in which it missed a fault. A message with no rating is filed under the turn after that one."""
        for signal in trial.missed:
            past = self.past.turns.get(signal.turn_id)
            if past and isinstance(signal, Instruction):
                past = past.parent
            if past and past.turn.steps:
                yield past


def _numbered(wordings: Sequence[Wording]) -> dict[str, Wording]:
    return {f"r{number}": wording for number, wording in enumerate(wordings, 1)}


def usable_text(draft: str | None) -> str:
    """The draft, or "" if it says that none fits or may not be stored."""
    draft = (draft or "").strip()
    is_unfit = len(draft) > _LONGEST_DRAFT or holds_secret(draft) or hidden_characters(draft)
    return "" if is_unfit or draft.lower() in ("null", "none") else draft
