// Puts proposals to the person in Pi's selection dialog.

const APPROVE = "Approve";
const BLOCK = "Approve, and block what would break it";
const REJECT = "Reject";
const SKIP = "Skip";
const READ_ON = "Read on";
const FRAME_ROWS = 11; // the dialog's borders, gaps and help line, and Pi's footer
const WIDE = /[\u1100-\u115f\u2e80-\ud7a3\uff00-\uff60\p{Emoji_Presentation}]/u;

/** Asks about each in turn, until Escape. `carryOut` is given the words of a /mood command. */
export async function review(ui, proposals, carryOut) {
  for (const [at, proposal] of proposals.entries()) {
    const choice = await choose(ui, proposal, proposals.length > 1 ? ` (${at + 1} of ${proposals.length})` : "");
    if (!choice) return;
    // With `--seen`, nothing is approved if the text has changed while the dialog was open.
    const approval = `approve ${proposal.id} --seen ${proposal.seen}`;
    if (choice === APPROVE) await carryOut(approval);
    if (choice === BLOCK) await carryOut(`${approval} --on-breach block`);
    if (choice === REJECT) {
      const reason = await ui.input("Why reject it? You may leave this empty.");
      if (reason === undefined) return;
      await carryOut(`reject ${proposal.id} ${reason}`);
    }
  }
}

/** The dialog cannot scroll, so a long text comes in pages, and only the last of them offers to approve it. */
async function choose(ui, { id, text, can_block: canBlock, must_block: mustBlock }, place) {
  const choices = [!mustBlock && APPROVE, canBlock && BLOCK, REJECT, SKIP].filter(Boolean);
  const { columns = 80, rows = 24 } = process.stdout;
  const lines = text.split("\n").flatMap((line) => wrapped(line, columns - 3));
  const room = (options) => Math.max(1, rows - FRAME_ROWS - 1 - options.length);
  for (let heading = `Proposal ${id}${place}`; ; heading = `Proposal ${id}${place}, continued`) {
    const isLast = lines.length <= room(choices);
    const options = isLast ? choices : [READ_ON, SKIP];
    const page = lines.splice(0, isLast ? lines.length : Math.min(room(options), lines.length - 1));
    const choice = await ui.select([heading, ...page].join("\n"), options);
    if (choice !== READ_ON) return choice;
  }
}

function wrapped(line, columns) {
  const most = Math.max(1, WIDE.test(line) ? columns >> 1 : columns);
  return line.match(new RegExp(`.{1,${most}}(?: |$)|.{1,${most}}`, "gsu")) ?? [""];
}
