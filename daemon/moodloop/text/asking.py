"""The words by which the hook tells that a person asked for something."""

from functools import cache

from moodloop.text.language import lists_of_every_file
from moodloop.text.phrases import fold, spellings
from moodloop_hook.expectations.clauses import tokens_of


@cache
def waiver_wording() -> dict[str, str]:
    """The [asking] lists of all languages, for `is_waived`. The hook cannot read the language files."""
    kinds = lists_of_every_file("asking")
    borrowed = lists_of_every_file("agent")
    for kind, name in (
        ("negation", "forbidding"),
        *((name, name) for name in ("negation", "tests", "lint", "types", "build")),
    ):
        kinds[kind] = [*kinds.get(kind, ()), *borrowed[name]]
    return {kind: "|".join(sorted(_as_typed(phrases))) for kind, phrases in kinds.items()}


def _as_typed(phrases: list[str]) -> set[str]:
    texts = (text for phrase in phrases for text in spellings(phrase))
    return {" ".join(tokens_of(form)) for text in texts for form in (text, fold(text))} - {""}
