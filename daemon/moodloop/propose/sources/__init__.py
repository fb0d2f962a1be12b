"""The sources of drafts. To add one, write a module here and name it in `SOURCES`. It has one function:

    def drafts(inputs: AnalysisInputs) -> Iterator[Draft]

It yields a draft for everything that has enough evidence now, whether or not that has been proposed or decided
before, and under the same pattern each time. A new kind of pattern goes into `PatternKind`. It changes no file and
does not look at other sources' drafts: `overlaps` and `filing` see to duplicates, rejections and withdrawals.

What is stored is in `inputs.matches.history`. Only a pattern with stored matches gets a verdict once it is a rule. So
to propose a rule for a finding or a phrase, write no source, but a catalogue entry: see `signs` in docs/proposals.md.
"""

from moodloop.propose.sources import catalogue, conflicts, model, quality, requests, standing_orders, upkeep

# Of drafts with one score, the earlier source's is filed first.
SOURCES = (
    model.drafts,
    catalogue.drafts,
    standing_orders.drafts,
    requests.drafts,
    quality.drafts,
    upkeep.drafts,
    conflicts.drafts,
)
