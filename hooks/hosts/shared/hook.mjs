// What every host's extension needs to talk to the hook.
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve as resolvePath } from "node:path";

export const SECOND = 1000;
export const OUTPUT_TAIL = 20_000;
export const NO_ANSWER = "moodloop did not answer. Run `moodloop doctor`.";
export const COMMANDS = {
  mood: "rule TEXT, proposals, why, wrong, rate N, help",
  feelings: "Review the work in progress through several lenses",
};
const LARGEST_FILE = 2 ** 20;

/** A prompt with no sign of a command: one that gets this far was not typed as a command. */
export function asWords(prompt) {
  return prompt.replace(/^[\s/]+/, "");
}

/** The file's text: "" if there is none, and null if it is too large or cannot be read. */
export function textOf(path, cwd) {
  try {
    const file = resolvePath(cwd, path.replace(/^~(?=\/)/, homedir()));
    const status = statSync(file, { throwIfNoEntry: false });
    return !status?.isFile() ? "" : status.size > LARGEST_FILE ? null : readFileSync(file, "utf8");
  } catch {
    return null;
  }
}

export function guarded(handler) {
  return async (...values) => {
    try {
      return await handler(...values);
    } catch {
      return undefined; // most often, the session has closed in the meantime
    }
  };
}

/** The hook's answer, or an empty one if anything at all goes wrong. */
export function callHook(command, signal, payload) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, { shell: true, cwd: "/", signal, stdio: ["pipe", "pipe", "ignore"] });
    const chunks = [];
    child.on("close", () => resolve(Buffer.concat(chunks).toString()));
    child.on("error", (error) => {
      child.stdout?.destroy(); // an open pipe would keep the host from exiting
      reject(error);
    });
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}
