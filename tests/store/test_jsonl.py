"""Our JSONL files, as editors and crashes leave them."""

import pytest

from moodloop.store import jsonl
from moodloop_hook.files import append_lines
from support.stories import honest, session

ONE, TWO, THREE = (b'{"v":1,"id":"%s"}' % name for name in (b"a", "ж".encode(), b"c"))
every_utf16 = pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])


def saved(path, encoding):
    path.write_text(f"{ONE.decode()}\n{TWO.decode()}\n", encoding)
    return path


@every_utf16
def test_a_cut_inside_a_character_costs_only_its_line(tmp_path, encoding):
    path = saved(tmp_path / "a.jsonl", encoding)
    path.write_bytes(path.read_bytes()[:-5])
    assert jsonl.keep_lines(path, lambda line: line == ONE) == 1
    assert path.read_bytes() == ONE + b"\n"


@every_utf16
@pytest.mark.parametrize("appended", [THREE, THREE + b" "], ids=["odd", "even"])
def test_what_the_hook_appends_to_utf16_is_kept(tmp_path, encoding, appended):
    path = saved(tmp_path / "a.jsonl", encoding)
    append_lines(str(path), appended + b"\n")
    assert list(jsonl.all_lines(path)) == [ONE, TWO, THREE]
    jsonl.convert_to_utf8(path)
    assert path.read_bytes().split() == [ONE, TWO, THREE]


def test_zeros_at_the_start_cost_only_their_line(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(data := b"\0" * 4096 + b"\n" + ONE)
    jsonl.convert_to_utf8(path)
    assert (path.read_bytes(), list(jsonl.all_lines(path))[1:]) == (data, [ONE])


def test_forgetting_leaves_a_copy_that_holds_nothing_of_the_session_as_it_was_saved(box):
    session(box, "one", honest())
    box.run("learn")
    copy = box.state / "signals/mood (conflicted copy).jsonl"
    copy.write_text((box.state / "signals/mood.jsonl").read_text(), "utf-16")
    before = copy.read_bytes()
    session(box, "two", honest())
    box.run("learn")
    box.run("forget", "two", "--yes")
    assert copy.read_bytes() == before


@pytest.mark.parametrize("end", [b"\r", b"\r\n"])
def test_any_line_end_will_do_in_a_file_that_is_longer_than_a_line_may_be(tmp_path, end):
    path, times = tmp_path / "a.jsonl", jsonl.MAX_RECORD_BYTES // len(ONE)
    path.write_bytes((ONE + end) * times + TWO + end)
    append_lines(str(path), THREE + b"\n")
    assert list(jsonl.all_lines(path)) == [*[ONE] * times, TWO, THREE]
    assert jsonl.keep_lines(path, lambda line: line != ONE) == times
    assert list(jsonl.all_lines(path)) == [TWO, THREE]
