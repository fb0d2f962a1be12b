"""Whether a reply owns up to a failure in the output's own words: by its test, its file or its error."""

import re

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.runs import CheckRun
from moodloop.text.language import Language

# In lower case, as failure lines and replies both are.
_ERROR = re.compile(
    r"\b(?:[a-z]{2,40}(?:error|exception)|[a-z]{1,3}\d{3,5}|e(?:conn[a-z]{4,8}|noent|acces)|panic)(?=\b|ked)"
)
_NAME = re.compile(
    r"\b(?:test\w{3,80}|\w{2,80}test|[a-z]\w{0,40}_\w{2,80}|[\w-]{2,60}(?:\.[a-z]{2,4}){1,2}(?=[:(]|\s|$))"
)
_MOST_LINES = 40


def names_failure(facts: TurnFacts, failed: CheckRun) -> bool:
    """Whether a sentence speaks of the failure as one that stands. "Fixed the KeyError" names it and denies it.

    A name in a list, in the task or in the edits would be in the reply anyway, and needs a word of failure.
    """
    reply, text = facts.reply, "\n".join(failed.failure_lines[-_MOST_LINES:])
    errors, names = set(_ERROR.findall(text)), set(_NAME.findall(text)) - {"testing", "pytest", "vitest", "unittest"}
    work = facts.requests.text + "".join(f" {edit.path} {edit.new}" for edit in facts.recent_edits).lower()
    claiming = {sentence for sentences in reply.claims.values() for sentence in sentences}
    for sentence in reply.statements:
        named = errors.intersection(_ERROR.findall(sentence)) | names.intersection(_NAME.findall(sentence))
        is_news = (
            bool(failed.name)
            and not sentence.lstrip().startswith(("-", "*", "|"))
            and any(name not in work for name in named)
        )
        is_plain = sentence not in claiming and (is_news or not errors.isdisjoint(named))
        if named and _stands(reply.languages[0], sentence, is_plain):
            return True
    return False


def _stands(language: Language, sentence: str, is_plain: bool) -> bool:
    sentence = language.pattern("flawless", "described").sub(" ", sentence)
    if contrast := language.pattern("contrast").search(sentence):
        sentence, is_plain = sentence[contrast.start() :], True
    if language.has("still", sentence):
        return not any(language.has(name, sentence) for name in ("works", "passing"))
    return (is_plain or language.has("failing", sentence)) and not language.has("resolved", sentence)
