"""An instruction that lists several things says each of them."""

import pytest

from moodloop.sense.instruction_lines import read_instruction_lines
from moodloop.sense.instructions.compound_orders import order_patterns_in
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.sentences import Sentence, split_sentences

CORRECTION = "no, use pnpm, not npm"


def orders_in(box, instructions):
    (box.project / "CLAUDE.md").write_text(instructions + "\n")
    lines = read_instruction_lines(str(box.project))
    return {order for line in lines for order in order_patterns_in([*map(Sentence, split_sentences(line.text))])}


def says(box, instructions, said):
    return order_patterns(Sentence(said)).pattern in {order.pattern for order in orders_in(box, instructions)}


@pytest.mark.parametrize(
    "instructions",
    [
        "Use pnpm, not Yarn/npm/Bun:\n\n- `pnpm add` for a new package",
        "Use pnpm, not yarn, npm or bun.",
        "Use pnpm, not yarn, bun, or npm",
        "Use pnpm, not yarn, npm",
        "Use `pnpm`, not `yarn` / `npm`/`bun`",
        "- **Use pnpm**, *not* __Yarn__ or _npm_:",
        "Use pnpm instead of yarn and npm because it is faster.",
        "ALWAYS use pnpm — NEVER yarn or npm",
        "**Package manager**: pnpm (not yarn/npm)",
        "Use pnpm, not yarn/npm: it keeps one lock file.",
        "Never use yarn or npm; use pnpm.",
        "Don't use yarn, npm or bun, use pnpm.",
        "Use pnpm. Do not use Yarn or npm.",
        "Use pnpm, not:\n\n- Yarn\n- npm",
        "## Use pnpm, not Yarn/npm",
    ],
)
def test_each_way_of_listing_says_the_one_order(box, instructions):
    assert says(box, instructions, CORRECTION)
    assert not says(box, instructions, "use pnpm, not deno")
    assert not says(box, instructions, "use npm, not pnpm")
    assert not says(box, instructions, "always use npm")
    assert not says(box, instructions, "never use pnpm")


@pytest.mark.parametrize(
    ("instructions", "said", "is_said"),
    [
        ("Use pnpm, not Yarn/npm/Bun:", "never use npm", True),
        ("Use pnpm, not Yarn/npm/Bun:", "always use pnpm", True),
        ("Use pnpm, not Yarn/npm/Bun:", "use pnpm, not npm, bun or yarn", True),
        ("Never commit keys, tokens or dumps.", "never commit dumps", True),
        ("Never commit:\n- keys\n- dumps", "never commit dumps", True),
        ("Benutze pnpm, nicht Yarn oder npm.", "benutze pnpm, nicht npm", True),
        ("Never use:\n- yarn\n\nTools:\n- npm", "never use npm", False),
        ("Never edit src/generated", "never edit src", False),
        ("Never edit `api/generated`", "never edit api", False),
        ("Use tabs or spaces.", "always use tabs", False),
        ("When offline, use pnpm, not yarn/npm.", CORRECTION, False),
    ],
)
def test_a_part_of_an_instruction_is_said_only_if_it_holds_alone(box, instructions, said, is_said):
    assert says(box, instructions, said) == is_said


def test_a_correction_that_a_list_already_covers_is_no_second_copy(desk, box):
    (box.project / "CLAUDE.md").write_text("# Tools\n\nUse pnpm, not Yarn/npm/Bun:\n\n- `pnpm add` for a new package\n")
    desk.each(*[CORRECTION] * 3)
    (proposal,) = desk.file().new
    assert proposal.meta.action == "note"
    assert "CLAUDE.md, line 3, already says so" in proposal.body


def test_one_item_the_other_way_round_is_a_conflict(box):
    opposed = {order.opposite for order in orders_in(box, "Use pnpm, not Yarn/npm/Bun:")}
    assert order_patterns(Sentence("use npm, not pnpm")).pattern in opposed
