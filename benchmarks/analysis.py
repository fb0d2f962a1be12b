"""How the analysis grows with the history: CPU time for 25,000 and for 100,000 synthetic signals.

A fifth of the signals are instructions. Most are different sentences, each of which the catalogue has to label, and
a quarter are near-copies of a few. The matches of standing orders come on top, as sensing would have stored them.

    python benchmarks/analysis.py
"""

import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from moodloop.propose.filing import file_drafts, find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.orders import is_order, order_patterns
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.labelling import relabelled
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Instruction, Mood, Rating, Reading, match_of
from moodloop.store.signals import History

START = datetime(2026, 1, 1, tzinfo=UTC)
FRAMES = (
    "Always use {} for the {} in the {} module.",
    "don't put {} in the {}, it belongs with {}",
    "Fix the {} tests for {} and update the docs on {}",
    "why did you change the {} when I asked for {} and {}?",
    "review the {} branch and tell me if {} still works with {}",
)
COPIES = (
    "no, use pnpm not npm, because of ticket {}",
    "Run `make check` before you commit, ticket {}",
    "work on a feature branch for {}",
)


def history_of(size: int) -> History:
    chance = random.Random(size)
    words = ["".join(chance.choices("bcdfglmnprstaeiou", k=7)) for _ in range(3000)]
    history = History()
    for number in range(size):
        session = number // 50
        common = {
            "id": f"{number:016x}",
            "timestamp": START + timedelta(minutes=5 * number),
            "host": "pi",
            "session_id": f"s{session}",
            "turn_id": f"t{number}",
            "project": f"/home/dev/p{session % 8}",
        }
        if number % 10 >= 3:
            findings = ("retry_loop",) if chance.random() < 0.03 else ()
            history.readings.append(Reading(**common, heuristic=Mood(0.5, 0.1, 0.1), findings=findings))
            continue
        copy = chance.random() < 0.25
        text = chance.choice(COPIES).format(number) if copy else chance.choice(FRAMES).format(*chance.sample(words, 3))
        if number % 10:
            history.instructions.append(said := Instruction(**common, excerpt=text))
            if is_order(sentence := Sentence(text)):
                history.matches.append(match_of(said, order_patterns(sentence).pattern, "order"))
        else:
            verdict = {"rating": 4, "source": "implicit", "kind": "correction", "cause": "preference"}
            history.ratings.append(Rating(**common, **verdict, excerpt=text))
    return history


def seconds_for(size: int) -> float:
    history = history_of(size)
    with tempfile.TemporaryDirectory() as folder:
        home, started = Home(Path(folder)), time.process_time()
        queue = load_proposals(home)
        inputs = AnalysisInputs(Config(), relabelled(history, load_catalogue(home)), queue)
        file_drafts(queue, inputs, find_drafts(inputs), lambda draft: "", START)
        return time.process_time() - started


if __name__ == "__main__":
    seconds_for(1000)  # compiles the patterns
    small, large = seconds_for(25_000), seconds_for(100_000)
    print(
        f"25,000 signals: {small:.1f} s; 100,000: {large:.1f} s; {large / small:.1f} times as long for 4 times as many"
    )
