"""An exported file is kept up to date however an editor has saved it."""

from support.rules import write_rule


def test_a_file_whose_lines_end_in_cr_alone_loses_a_retired_rule(box):
    write_rule(box, "a1", "Keep it short.", box.project)
    agents = box.project / "AGENTS.md"
    agents.write_text("# Shop\n")
    box.run("export", "codex")
    agents.write_bytes(agents.read_bytes().replace(b"\n", b"\r"))
    box.run("retire", "a1")
    box.run("export", "codex")
    assert agents.read_bytes() == b"# Shop\n"
