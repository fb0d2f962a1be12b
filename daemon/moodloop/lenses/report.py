"""A run of the lenses as Markdown, and as JSON."""

from moodloop.lenses.choices import choose_lenses, choose_model
from moodloop.lenses.run import LensRun, Suggestion, run_lenses, shared_places
from moodloop.lenses.subjects import proposed_rule
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.text.formatting import markdown_text, one_line

_MAX_LISTED = 12
# How could the rule backfire, whom will it annoy, and is it redundant?
_REVIEW_LENSES = ("fear", "anger", "disgust")


def feelings_on_proposal(home: Home, proposal: Proposal) -> str:
    """What the lenses say of a proposal, as Markdown. Raises MoodloopError when there is no model."""
    lenses = choose_lenses(home, _REVIEW_LENSES)
    return as_markdown(run_lenses(choose_model(home), lenses, proposed_rule(home, proposal)))


def as_data(run: LensRun) -> dict[str, object]:
    return {
        "suggestions": [
            {"lens": lens, **suggestion.model_dump()}
            for lens, suggestions in run.opinions.items()
            for suggestion in suggestions
        ],
        "failed": list(run.failed),
        "skipped": [{"file": one_line(name), "reason": reason} for name, reason in run.subject.skipped.items()],
    }


def as_markdown(run: LensRun) -> str:
    subject = run.subject
    blocks = [f"# Feelings about {markdown_text(subject.title)}"]
    for lens, suggestions in run.opinions.items():
        blocks += [f"## {_name(lens)}", *(map(_suggestion, suggestions) if suggestions else ["Nothing to suggest."])]
    if shared := shared_places(run):
        lines = (f"- {_code(place)}: {', '.join(map(_name, lenses))}" for place, lenses in shared.items())
        blocks += ["## Same place, several lenses", "\n".join(lines)]
    if run.failed:
        lines = (f"- {_name(lens)}: {markdown_text(why)}" for lens, why in run.failed.items())
        blocks += ["## Failed", "\n".join(lines)]
    if subject.files:
        blocks.append(f"Read: {_listing([_code(name) for name in subject.files])}")
    if subject.skipped:
        blocks.append(f"Skipped: {_listing([f'{_code(name)} ({why})' for name, why in subject.skipped.items()])}")
    return "\n\n".join(blocks)


def _suggestion(suggestion: Suggestion) -> str:
    place = f", {_code(suggestion.place)}" if suggestion.place else ""
    lines = (
        f"- **{markdown_text(suggestion.title)}** ({suggestion.severity}{place})",
        f"  - Why: {markdown_text(suggestion.rationale)}",
        f"  - Change: {markdown_text(suggestion.suggested_change)}",
    )
    return "\n".join(lines)


def _name(lens: str) -> str:
    return markdown_text(lens.capitalize())


def _code(text: str) -> str:
    return f"`{one_line(text).replace('`', '')}`"


def _listing(items: list[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED:,} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more
