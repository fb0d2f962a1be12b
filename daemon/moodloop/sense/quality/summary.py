"""One session's quality signals in a few sentences, for the analyst."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean

from moodloop.base.text import count
from moodloop.sense.quality.checks import CHECKS
from moodloop.store.records import Quality


def summarise(signals: Sequence[Quality]) -> str:
    """Empty for a session with no edits. It names no file: habits make rules, and a list of bad files does not."""
    if not signals:
        return ""
    scores = [signal.score for signal in signals if signal.score is not None]
    sentences = [f"{count(len(signals), 'edit')} to {count(len({signal.file for signal in signals}), 'source file')}."]
    if unscored := len(signals) - len(scores):
        sentences.append(f"{unscored:,} could not be scored.")
    if scores:
        added = Counter(violation.check for signal in signals for violation in signal.violations)
        kinds = [f"{CHECKS[name].label if name in CHECKS else name} ({times})" for name, times in added.most_common()]
        sentences.append(f"Mean score {mean(scores):.1f} of 10, lowest {min(scores):.1f}.")
        sentences.append(f"Added: {', '.join(kinds)}." if kinds else "No violations added.")
    return " ".join(sentences)
