// Written by `moodloop install`, removed by `moodloop uninstall`.
// It only finds the extension in the installed package, so an upgrade takes effect with no new copy of this file.
import { execSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const command = "HOOK_COMMAND";

export default async function (pi) {
  try {
    const { extension } = JSON.parse(execSync(command, { input: '{"hook_event_name":"load"}', timeout: 10_000 }));
    (await import(pathToFileURL(extension).href)).connect(pi, command);
  } catch {
    // moodloop has been removed, and Pi must start all the same.
  }
}
