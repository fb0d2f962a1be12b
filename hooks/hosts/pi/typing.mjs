// Tells a command that was typed from one that another extension, such as a scheduler, has sent. Pi does not.

const LONGEST_GAP = 2000; // milliseconds, from the key that sends a command to its handler

let last; // what the editor held before the last key, and when

export function watchKeys(ui) {
  ui.onTerminalInput(() => {
    const line = ui.getEditorText().trim();
    if (line) last = { line, time: performance.now() }; // the release of Enter finds the editor empty
  });
}

/** Whether the person has just sent a command with these words. The editor may hold only the start of its name. */
export function wasTyped(words) {
  const { line = "", time } = last ?? {};
  const isTyped = line.startsWith("/") && line.replace(/^\S+\s*/, "") === words.trim();
  if (isTyped) last = undefined;
  return isTyped && performance.now() - time < LONGEST_GAP;
}
