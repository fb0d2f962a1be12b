"""The totals come from summaries, and must equal a plain count over all signals."""

import math
import random
import shutil
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from statistics import fmean

import pytest

from moodloop.measure.recurring import recurring_patterns
from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING, StatsFilter
from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.matches import Matches
from moodloop.store.home import Home
from moodloop.store.records import Mood, Quality, Rating, Reading, Violation, place_of
from moodloop.store.signals import open_store
from support.stories import session
from support.transcripts import exchange

START = datetime(2026, 3, 5, tzinfo=UTC)  # New York's clocks change on the 8th
FILTERS = (
    EVERYTHING,
    StatsFilter("/gone/blog".__eq__),
    StatsFilter(since=date(2026, 3, 7), until=date(2026, 3, 9)),
    StatsFilter("/gone/shop".__eq__, until=date(2026, 3, 8)),
    StatsFilter(since=date(2026, 3, 11)),
)


@pytest.fixture
def set_zone(monkeypatch):
    yield lambda name: (monkeypatch.setenv("TZ", name), time.tzset())
    monkeypatch.undo()
    time.tzset()


def signals_of(chance, turns):
    """Sessions overlap, pass midnight, and change model and project. Any of them may rate a turn of another."""

    def mood():
        return Mood(*(chance.randrange(21) / 20 for _ in range(3)))

    for number in turns:
        session = chance.randrange(30)
        turn = Reading(
            id=f"m{number}",
            turn_id=f"t{number}",
            timestamp=START + timedelta(hours=5 * session + 20 * chance.random()),
            host="claude-code",
            session_id=f"s{session}",
            project="/gone/blog" if session % 3 == 0 or chance.random() < 0.05 else "/gone/shop",
            model=chance.choice(["", f"m-{chance.randrange(40)}"]),  # the mean of a few turns is often a tie
            heuristic=mood(),
            self_report=mood() if chance.random() < 0.8 else None,
            accuracy=chance.choice([None, chance.randrange(101) / 100]),
            paradox=chance.random() < 0.1,
            headless=chance.random() < 0.1,
            findings=tuple(chance.sample(["false_success", "suppression", "loop"], chance.choice([0, 0, 0, 1, 2]))),
        )
        yield turn
        kind, about = chance.choice(["correction", "praise", "neutral"]), f"t{chance.randrange(turns.stop)}"
        place, cause = place_of(turn) | {"turn_id": about}, chance.choice([None, "one", "another"])
        yield Rating(**place, id=f"r{number}", rating=3, source="implicit", kind=kind, cause=cause)
        found = tuple(Violation(chance.choice("abc"), 1) for _ in range(chance.choice([0, 0, 1, 2])))
        score, language = chance.choice([None, chance.randrange(101) / 10]), chance.choice(["go", "python", "rust"])
        yield Quality(**place_of(turn), id=f"q{number}", file="f", language=language, score=score, violations=found)


def day_of(signal):
    return signal.timestamp.astimezone().date()


def mean(values):
    return round(sum(values) / len(values), 2) if values else None


def plain_totals(turns, complained, name_of):
    for name, number in Counter(map(name_of, turns)).most_common():
        own = [turn for turn in turns if name_of(turn) == name]
        accuracies = [turn.accuracy for turn in own if turn.self_report and turn.accuracy is not None]
        mood = Mood(*(mean([getattr(turn.heuristic, axis) for turn in own]) for axis in Mood.__struct_fields__))
        sessions = len({turn.session_id for turn in own})
        yield name, sessions, number, *hits(own, complained), mood, len(accuracies), mean(accuracies)


def hits(turns, complained):
    return sum(turn.turn_id in complained for turn in turns), sum(turn.paradox for turn in turns)


def plain_area(turns, complained, moods_of):
    """The area, and each session's share in its error, pair by pair."""
    score = {t.id: sum(round(1000 * (m.frustration + m.desperation - m.joy)) for m in moods_of(t)) for t in turns}
    bad, good = ([turn for turn in turns if (turn.turn_id in complained) == side] for side in (True, False))
    wins = [(a, b, (score[a.id] > score[b.id]) + (score[a.id] == score[b.id]) / 2) for a in bad for b in good]
    area, errors = fmean(won for *_, won in wins), Counter()
    for one, other, won in wins:
        errors[one.session_id] += (won - area) / len(wins)
        errors[other.session_id] += (won - area) / len(wins)
    return area, errors


def check_tag(tag, turns, complained):
    tagged = [turn for turn in turns if turn.self_report and not turn.headless]
    assert (tag.turns, tag.complaints) == (len(tagged), hits(tagged, complained)[0])
    if tag.gain_interval:
        alone, errors = plain_area(tagged, complained, lambda turn: [turn.heuristic])
        both, others = plain_area(tagged, complained, lambda turn: [turn.heuristic, turn.self_report])
        sessions = len({turn.session_id for turn in tagged if turn.turn_id in complained})
        margin = 2 * math.sqrt(sum((others[key] - errors[key]) ** 2 for key in errors) * sessions / (sessions - 1))
        expected = (alone, both, both - alone - margin, both - alone + margin)
        assert (tag.heuristic_auc, tag.with_tag_auc, *tag.gain_interval) == pytest.approx(expected, abs=0.00051)


def check(home, wanted):
    stats, since, until = gather_stats(home, wanted), wanted.since or date.min, wanted.until or date.max
    with open_store(home) as store:
        turns, ratings, edits = (
            [each for each in store.signals(kind) if wanted.includes(each.project) and since <= day_of(each) <= until]
            for kind in (Reading, Rating, Quality)
        )
        matches = Matches(History(store, before=wanted.end))
        _, matched = recurring_patterns(matches, load_catalogue(home), [], wanted.passes)
    unmatched = {r.turn_id for r in ratings if r.is_complaint} - {r.turn_id for r in ratings if r.id in matched}
    causes = {rating.turn_id: rating.cause or "other" for rating in ratings if rating.is_complaint}
    names = (lambda turn: "", lambda turn: turn.model or "unknown", lambda turn: turn.project)
    for totals, name_of in zip(([stats.overall], stats.models, stats.projects), names, strict=True):
        assert [tuple(vars(each).values()) for each in totals] == list(plain_totals(turns, causes, name_of))
    days = {day: [turn for turn in turns if day_of(turn) == day] for day in map(day_of, turns)}
    assert [tuple(vars(p).values()) for p in stats.trend] == [(d, len(o), *hits(o, causes)) for d, o in days.items()]
    assert (stats.first, stats.last, stats.unmatched) == (min(days), max(days), len(unmatched))
    assert stats.praised == len({rating.turn_id for rating in ratings if rating.kind == "praise"})
    assert list(stats.causes.items()) == Counter(causes.values()).most_common()
    assert list(stats.findings.items()) == Counter(name for turn in turns for name in turn.findings).most_common()
    scored, quality = [edit for edit in edits if edit.score is not None], stats.quality
    assert list(quality.violations.items()) == Counter(name for e in scored for name in sorted(e.checks)).most_common()
    assert [(n, s.edits) for n, s in quality.languages.items()] == Counter(e.language for e in scored).most_common()
    scores = [edit.score for edit in scored]
    assert (quality.lowest, quality.flawed) == (min(scores), sum(bool(edit.violations) for edit in scored))
    assert quality.mean == math.floor(round(100 * fmean(scores), 6)) / 100
    check_tag(stats.tag, turns, causes)
    return stats


@pytest.mark.parametrize("seed", range(3))
def test_they_equal_a_plain_count_as_the_history_grows_and_the_time_zone_changes(box, set_zone, seed):
    home, chance = Home(box.state), random.Random(seed)
    for turns, zone in ((range(300), "EST5EDT,M3.2.0,M11.1.0"), (range(300, 305), "<+0545>-5:45")):
        with open_store(home) as store:
            store.add(signals_of(chance, turns))
        set_zone(zone)
        everything, *_ = (check(home, replace(wanted)) for wanted in FILTERS)
        assert everything.tag.gain_interval


def test_unrated_messages_are_counted_after_their_transcript_and_the_cache_have_gone(box, home):
    transcript = session(box, "a", exchange("Add a cart"), exchange("ეს ისევ არ მუშაობს, გაასწორე"))
    box.run("learn")
    transcript.path.unlink()
    shutil.rmtree(home.cache)
    assert box.json("stats")["unscored"] == 1
