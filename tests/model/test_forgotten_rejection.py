from datetime import UTC, datetime, timedelta

from support.scripted_command import ScriptedCommand, reading
from support.stories import honest, session
from support.transcripts import exchange


def test_a_rejection_of_a_models_wording_loses_it_and_holds_against_the_same_rule(box):
    def say_twice(name, **options):
        for number in range(2):
            session(box, f"{name}{number}", honest(), exchange(f"the walrus devlog, part {number}"), **options)
        box.run("learn")

    ScriptedCommand(box, reading((["devlog"], "Add a walrus devlog entry."))).turn_on()
    say_twice("old")
    (proposal,) = box.json("list")
    box.run("reject", proposal["id"])
    box.run("mood", "clear", "--yes")
    assert b"walrus" not in box.stored_bytes()
    assert not any(box.state.rglob("*walrus*"))
    say_twice("new", start=datetime.now(UTC) + timedelta(seconds=1))
    assert (len(box.signals("patterns")), box.json("list")) == (1, [])
