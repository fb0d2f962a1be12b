// What the plugins for OpenCode's server and for its terminal share. They run in different threads or processes.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { callHook, COMMANDS, SECOND } from "../shared/hook.mjs";

/** Begins a terminal command by which the server passes on what is to be shown. JSON follows. */
export const SHOW = "moodloop.show ";

export function isCommand(prompt) {
  return Object.keys(COMMANDS).some((name) => prompt.trim().split(/\s/, 1)[0] === `/${name}`);
}

export function asker(command, mode) {
  const { XDG_DATA_HOME, OPENCODE_DB } = process.env;
  const data = resolve(XDG_DATA_HOME || `${homedir()}/.local/share`, "opencode");
  const common = { mode, pid: String(process.pid), transcript_path: resolve(data, OPENCODE_DB || "opencode.db") };
  return (name, fields, signal = AbortSignal.timeout((name === "command" ? 600 : 10) * SECOND)) =>
    callHook(command, signal, { hook_event_name: name, ...common, ...fields });
}
