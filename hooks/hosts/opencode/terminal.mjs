// In OpenCode's terminal: the footer, with notices and answers above it, and the commands that a person types.
import { MarkdownRenderable } from "@opentui/core";
import { useTerminalDimensions } from "@opentui/solid";
import { jsx } from "@opentui/solid/jsx-runtime";
import { createEffect, createSignal, on } from "solid-js";
import { COMMANDS, guarded, NO_ANSWER } from "../shared/hook.mjs";
import { hideTag } from "../shared/tag.mjs";
import { asker, isCommand, SHOW } from "./link.mjs";

const ROWS_FOR_OPENCODE = 10; // its input box, and a glimpse of the conversation
const MARGINS = 10; // columns: the padding, the scroll bar, and what wrapping at a word leaves empty
const FOLDED_PASTE = /\[Pasted ~\d+ lines\]/; // whose text only OpenCode's own handler of the key can unfold

export function connect(api, command) {
  const askHook = asker(command, "tui");
  const ask = (id, name, fields) => askHook(name, { session_id: id, cwd: api.state.path.directory, ...fields });
  const [views, setViews] = createSignal({}); // by session: its `footer` with any `warning`, and the `text` above it
  const current = () => api.route.current.params?.sessionID;
  const view = (id = current()) => views()[id] ?? {};
  const show = (id, change) => setViews({ ...views(), [id]: { ...view(id), ...change } });
  const add = (id, notice) => show(id, { text: lines(view(id).text, notice), fresh: lines(view(id).fresh, notice) });
  const isOurs = (name) => !api.state.config.command?.[name]; // the person's own command comes first
  let panel;

  async function refresh(id) {
    const { footer, warning } = await ask(id, "status");
    show(id, { footer, warning });
  }

  async function runCommand(prompt) {
    const id = current() ?? (await api.client.session.create()).data.id; // as OpenCode does for its own commands
    api.route.navigate("session", { sessionID: id });
    show(id, { text: "…", fresh: "" });
    const { reply = NO_ANSWER, footer, warning } = await ask(id, "command", { prompt, typed: true });
    show(id, { text: lines(reply, view(id).fresh), footer, warning });
    panel.scrollTo(0);
  }

  /** Only a key gets here. What a plugin or a program submits goes to the server, which knows it for untyped. */
  function takeKey({ event: { name, shift, ctrl, meta }, consume }) {
    const editor = api.renderer.currentFocusedEditor;
    if (!editor || api.ui.dialog.open || shift || ctrl || meta) return;
    const line = editor.plainText.trim();
    if (view().text && ["pageup", "pagedown"].includes(name) && panel.scrollHeight > panel.height) {
      consume();
      panel.scrollBy((name === "pageup" ? -1 : 1) * (panel.height - 1));
    }
    // A notice outlasts one prompt, since it may have come just as that was sent.
    if (name === "return" && line) show(current(), { text: view().fresh, fresh: "" });
    if (name === "escape") show(current(), { text: "", fresh: "" });
    if (name === "return" && isCommand(line) && isOurs(line.slice(1).split(/\s/)[0]) && !FOLDED_PASTE.test(line)) {
      consume();
      editor.clear();
      guarded(runCommand)(line);
    }
  }

  function bottom() {
    createEffect(on(current, (id) => id && refresh(id)));
    const [text, size] = [() => view().text ?? "", useTerminalDimensions()];
    const rowsOf = (line) => Math.max(1, Math.ceil(Bun.stringWidth(line) / (size().width - MARGINS)));
    const rows = () => text().split("\n").reduce((sum, line) => sum + rowsOf(line), 0);
    const height = () => Math.min(rows(), Math.max(3, size().height - ROWS_FOR_OPENCODE));
    const words = element("text", {}, { content: text, fg: () => api.theme.current.text });
    panel = element("scrollbox", { children: words }, { visible: () => Boolean(text()), height });
    const footer = element("text", {}, {
      visible: () => Boolean(view().footer),
      content: () => view().footer ?? "",
      fg: () => api.theme.current[view().warning ? "warning" : "textMuted"],
    });
    return jsx("box", { paddingLeft: 2, paddingRight: 2, children: [panel, footer] });
  }

  api.slots.register({ slots: { app_bottom: bottom } });
  api.keymap.intercept("key", guarded(takeKey), { priority: 1 });
  api.keymap.registerLayer({
    commands: Object.entries(COMMANDS).map(([name, desc]) => {
      const run = () => setTimeout(() => api.renderer.currentFocusedEditor?.insertText(`/${name} `));
      const names = { namespace: "palette", name: `moodloop.${name}`, title: `/${name}`, slashName: name };
      return { ...names, desc, run, enabled: () => isOurs(name) };
    }),
  });
  api.event.on("tui.command.execute", ({ properties }) => {
    if (!properties.command.startsWith(SHOW)) return;
    const { id, text } = JSON.parse(properties.command.slice(SHOW.length));
    add(id, text);
    refresh(id);
  });
  api.lifecycle.onDispose(hideTags());
}

/** An element whose `changing` properties are functions, which are called again whenever the view changes. */
function element(kind, fixed, changing) {
  for (const [name, get] of Object.entries(changing)) Object.defineProperty(fixed, name, { get, enumerable: true });
  return jsx(kind, fixed);
}

function lines(...texts) {
  return texts.filter(Boolean).join("\n");
}

/** OpenCode shows what it stores, in any spelling, so the tag is left out as the text is drawn. Returns the undoing. */
function hideTags() {
  const define = (property) => Object.defineProperty(MarkdownRenderable.prototype, "content", property);
  const plain = Object.getOwnPropertyDescriptor(MarkdownRenderable.prototype, "content");
  define({
    ...plain,
    set(text) {
      plain.set.call(this, text && hideTag(text, { messageType: "assistant", isStreaming: true }).trimEnd());
    },
  });
  return () => define(plain);
}
