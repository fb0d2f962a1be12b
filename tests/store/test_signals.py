import json
import subprocess
import sys
from datetime import UTC, datetime

import msgspec
import pytest

from moodloop.store.records import Rating
from moodloop.store.signals import open_store
from support.stories import whole_records


def rating(name, value=3, **fields):
    common = {"timestamp": datetime(2026, 3, 4, tzinfo=UTC), "host": "pi", "session_id": "s", "turn_id": "t"}
    return Rating(
        id=name, rating=value, **common | {"project": "/p", "source": "implicit", "kind": "correction"} | fields
    )


def add(home, *signals):
    with open_store(home) as store:
        store.add(signals)


def stored(home):
    with open_store(home) as store:
        return {signal.id: signal.rating for signal in store.signals(Rating)}


@pytest.fixture
def ratings(home):
    add(home, rating("a"), rating("b"), rating("c"))
    return home.signals / "ratings.jsonl"


def test_typed_beats_model_rated_beats_heuristic_and_then_the_later_wins(home, ratings):
    lines = [
        rating("a", 8, source="explicit"),
        rating("a", 2, rater="model"),
        rating("b", 2, rater="model"),
        rating("b", 4),
        rating("c", 5),
    ]
    with ratings.open("ab") as file:  # as when two machines' files are joined
        file.writelines(msgspec.json.encode(line) + b"\n" for line in lines)
    assert stored(home) == {"a": 8, "b": 2, "c": 5}


def test_adding_what_is_known_writes_nothing(home, ratings):
    before = ratings.read_bytes()
    add(home, rating("a"), rating("b", session_id="a fork"))
    assert ratings.read_bytes() == before


def test_a_cut_file_loses_one_record_which_is_counted_and_swallows_no_other(box, home, ratings):
    ratings.write_bytes(ratings.read_bytes()[:-5])
    assert box.json("status")["bad_lines"] == 1
    add(home, rating("d"))
    assert list(stored(home)) == ["a", "b", "d"]
    assert box.json("status")["bad_lines"] == 1


@pytest.mark.parametrize(
    "line", [b'{"id": "\\ud83d"}', b"\xff\xfe\x00", b"[" * 100_000, b"x" * 3_000_000, b"[]"], ids=len
)
def test_a_bad_line_costs_only_itself(box, home, ratings, line):
    ratings.write_bytes(ratings.read_bytes().replace(b"\n", b"\n" + line + b"\n", 1))
    assert list(stored(home)) == ["a", "b", "c"]
    assert box.json("status")["bad_lines"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_an_editor_reads_like_a_clean_one_and_can_grow(box, home, ratings, encoding):
    ratings.write_bytes(ratings.read_text().replace("\n", " \r\n\r\n").strip().encode(encoding))
    assert list(stored(home)) == ["a", "b", "c"]
    add(home, rating("d"))
    assert list(stored(home)) == ["a", "b", "c", "d"]
    assert box.json("status")["bad_lines"] == 0


def test_an_edit_in_place_that_keeps_the_size_is_noticed(home, ratings):
    add(home, *(rating(f"more{number}") for number in range(100)))
    ratings.write_bytes(ratings.read_bytes().replace(b'"rating":3', b'"rating":9', 1))
    assert stored(home)["a"] == 9


def test_records_of_a_newer_format_are_left_byte_for_byte(home, ratings):
    newer = b'{"v": 2, "id": "z", "session_id": "s",  "shape": "unknown"}\n'
    ratings.write_bytes(ratings.read_bytes() + newer)
    with open_store(home) as store:
        assert store.unreadable_lines() == {str(ratings): (0, 1)}
        store.remove(lambda record: True)
    assert ratings.read_bytes() == newer


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"junk" * 2000)])
def test_losing_the_index_loses_nothing(home, ratings, damage):
    damage(next(home.cache.glob("index*")))
    assert list(stored(home)) == ["a", "b", "c"]


WRITER = """
import json, random, sys
from moodloop_hook.files import append_lines
rng = random.Random(sys.argv[2])
for number in range(int(sys.argv[3])):
    record = {"writer": sys.argv[2], "number": number, "text": "x" * int(10 ** rng.uniform(2, 5))}
    append_lines(sys.argv[1], json.dumps(record).encode() + b"\\n")
    print(number, flush=True)
"""


def start_writers(box, path, records):
    command = [sys.executable, "-c", WRITER, path]
    return [
        subprocess.Popen([*command, str(name), str(records)], env=box.env, stdout=subprocess.PIPE) for name in range(16)
    ]


def test_sixteen_writers_at_once_lose_nothing(box, tmp_path):
    for writer in start_writers(box, tmp_path / "log.jsonl", 40):
        writer.communicate()
    records = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().split("\n") if line]
    assert len({(record["writer"], record["number"]) for record in records}) == len(records) == 16 * 40


def test_a_killed_writer_takes_no_finished_record_with_it(box, tmp_path):
    finished = set()
    for name, writer in enumerate(start_writers(box, tmp_path / "log.jsonl", 200)):
        output = b"".join(writer.stdout.readline() for _ in range(name + 1))
        writer.kill()
        finished |= {(str(name), int(number)) for number in (output + writer.stdout.read()).split(b"\n")[:-1]}
        writer.wait()
    assert finished <= {(record["writer"], record["number"]) for record in whole_records(tmp_path / "log.jsonl")}
