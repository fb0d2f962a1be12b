// Written by `moodloop install`, removed by `moodloop uninstall`.
// It only finds the plugin in the installed package, so an upgrade takes effect with no new copy of this file.
import { execSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const command = "HOOK_COMMAND";

export default {
  id: "moodloop",
  async PLUGIN_KIND(api) {
    try {
      const { extension } = JSON.parse(execSync(command, { input: '{"hook_event_name":"load"}', timeout: 10_000 }));
      return (await import(new URL("PLUGIN_FILE", pathToFileURL(extension)).href)).connect(api, command);
    } catch {
      return {}; // moodloop has been removed, and OpenCode must start all the same
    }
  },
};
