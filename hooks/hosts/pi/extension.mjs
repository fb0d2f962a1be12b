// Forwards Pi's events to the hook and shows its answers. Nothing here may throw: a handler that does can stop Pi.
import { randomUUID } from "node:crypto";
import { asWords, callHook, COMMANDS, guarded, NO_ANSWER, OUTPUT_TAIL, SECOND, textOf } from "../shared/hook.mjs";
import { hideTag, removeTag, respellTag } from "../shared/tag.mjs";
import { review } from "./review.mjs";
import { wasTyped, watchKeys } from "./typing.mjs";

const TOOLS = ["bash", "powershell", "edit", "write"];
// Pi's label editor starts from the present text, so only an untouched label is ours to replace.
const OUR_LABEL = /^🎭 j.\d f.\d d.\d( !)?$/u;
const FOLLOW_UP = { deliverAs: "followUp", triggerTurn: true };

export function connect(pi, command) {
  const ask = (ctx, name, fields = {}, signal = AbortSignal.timeout(10 * SECOND)) =>
    callHook(command, signal, {
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      mode: modeOf(ctx),
      turn_id: turn.id,
      ...fields,
    });
  const on = (name, handler) => pi.on(name, guarded(handler));
  let reading; // the wait for the last turn's, which goes on in the background
  let deciding; // the last /mood, which may be making a rule that the next request must have
  let turn = {}; // its id, what the rules ask of it, and whether it has been sent back
  let submitted; // the next prompt before Pi expands it, since the text of a template or skill must lift no rule
  const originals = new Map(); // by the id of a running call, the text of the file that it overwrites

  function show(ctx, { footer, warning, notice, labels = {} }, level = "info") {
    ctx.ui.setStatus("moodloop", footer && coloured(ctx, footer, warning));
    if (notice) ctx.ui.notify(notice, level);
    setLabels(ctx, labels);
  }

  function setLabels(ctx, labels) {
    for (const [id, label] of Object.entries(labels)) {
      const present = ctx.sessionManager.getLabel(id);
      if (present !== label && (!present || OUR_LABEL.test(present))) pi.setLabel(id, label);
    }
  }

  on("session_start", async (event, ctx) => {
    guarded(watchKeys)(ctx.ui);
    // `pi --fork` and `pi -c` both say "startup", but only the first has just made the session.
    const { parentSession, timestamp } = ctx.sessionManager.getHeader() ?? {};
    const isFork = parentSession && event.reason === "startup" && Date.parse(timestamp) >= performance.timeOrigin;
    const fields = { source: isFork ? "fork" : event.reason, parent_session: parentSession };
    const answer = await ask(ctx, "session_start", { ...fields, system_prompt: ctx.getSystemPrompt() });
    show(ctx, answer, ["fork", "resume"].includes(event.reason) ? "warning" : "info"); // Pi's own line replaces an info
  });

  async function askAndTell(ctx, name, fields) {
    const answer = await ask(ctx, name, fields);
    if (answer.notice) await guarded(() => ctx.ui.notify(answer.notice, "info"))();
    await guarded(setLabels)(ctx, answer.labels ?? {});
    return answer;
  }

  on("before_agent_start", async (event, ctx) => {
    const prompt = asWords(submitted ?? event.prompt);
    [turn, submitted] = [{ id: randomUUID() }, undefined];
    await deciding;
    const answer = await askAndTell(ctx, "before_agent_start", { prompt });
    const { context, blocks, compares } = answer;
    Object.assign(turn, { context, blocks, compares });
    if (context) return { systemPrompt: `${event.systemPrompt}\n\n${context}` };
  });

  /** A running turn keeps its system prompt, so a change of the rules is added to each of its further requests. */
  async function updateTurn(ctx, prompt) {
    const running = turn;
    const { context, blocks, compares } = await askAndTell(ctx, "input", { prompt });
    Object.assign(running, { blocks, compares, news: context !== running.context && context });
  }

  on("input", async (event, ctx) => {
    if (!event.streamingBehavior) submitted = event.text;
    const isTypedMidTurn = event.streamingBehavior && event.source !== "extension";
    if (isTypedMidTurn) await updateTurn(ctx, asWords(event.text));
  });

  on("context", async ({ messages }) => {
    await deciding;
    const news = { role: "custom", customType: "moodloop", content: turn.news, display: false, timestamp: Date.now() };
    if (turn.news) return { messages: [...messages, news] };
  });

  on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    if (toolName === "write" && turn.compares) originals.set(toolCallId, textOf(input.path?.replace(/^@/, ""), ctx.cwd));
    if (!(turn.blocks && TOOLS.includes(toolName))) return;
    const { denial } = await askAndTell(ctx, "tool_call", { tool_name: toolName, tool_input: input });
    if (denial) return { block: true, reason: denial };
  });

  on("tool_result", async (event, ctx) => {
    if (!TOOLS.includes(event.toolName)) return;
    const { context } = await askAndTell(ctx, "tool_result", {
      tool_name: event.toolName,
      tool_input: event.input,
      original: originals.get(event.toolCallId) ?? null,
      output: tailOf(event.content),
      is_error: event.isError,
    });
    if (context) return { content: [...event.content, { type: "text", text: `\n\n${context}` }] };
  });

  on("agent_end", async ({ messages }, ctx) => {
    originals.clear();
    const { stopReason, content: parts = [] } = messages.findLast(({ role }) => role === "assistant") ?? {};
    const wasCutShort = ["aborted", "error"].includes(stopReason);
    const reply = { last_assistant_message: tailOf(parts) };
    if (turn.blocks && !wasCutShort && !turn.isSentBack) {
      const { send_back: content } = await askAndTell(ctx, "before_end", reply);
      if (content) {
        turn.isSentBack = true;
        return pi.sendMessage({ customType: "moodloop", content, display: false }, FOLLOW_UP);
      }
    }
    const wait = new AbortController();
    const tooLateToSendBack = { ...reply, stop_hook_active: true, was_cut_short: wasCutShort };
    const shown = ask(ctx, "agent_end", tooLateToSendBack, wait.signal).then(guarded((answer) => show(ctx, answer)));
    reading = { wait, shown };
  });

  on("session_shutdown", async (event, ctx) => {
    // A label can be set only while the session is open, and in print mode it closes straight after the reply.
    await Promise.race([reading?.shown, new Promise((done) => setTimeout(done, SECOND).unref())]);
    reading?.wait.abort();
    if (event.reason !== "reload") await ask(ctx, "session_shutdown");
  });

  async function runCommand(ctx, prompt, typed) {
    const model = ctx.model && `${ctx.model.provider}/${ctx.model.id}`;
    const fields = { prompt, model, typed, has_dialog: true };
    const answer = await ask(ctx, "command", fields, AbortSignal.timeout(600 * SECOND));
    if (!ctx.isIdle()) await updateTurn(ctx, "");
    return answer;
  }

  for (const [name, description] of Object.entries(COMMANDS)) {
    const handler = async (given, ctx) => {
      const typed = wasTyped(given);
      if (name === "feelings") ctx.ui.notify("Reviewing…", "info");
      const replies = []; // a notice replaces the one before it, so each holds them all
      const carryOut = async (words) => {
        const running = runCommand(ctx, `/${name} ${words}`, typed);
        if (name === "mood") deciding = running.catch(() => {});
        const { reply, proposals, ...answer } = await running;
        if (!proposals) replies.push(reply ?? NO_ANSWER);
        show(ctx, { ...answer, notice: replies.join("\n\n") });
        return proposals;
      };
      const proposals = await carryOut(given);
      if (proposals) await review(ctx.ui, proposals, carryOut);
      if (!replies.length) ctx.ui.notify("Nothing was decided. `/mood proposals` asks again.", "info");
      if (!ctx.hasUI) console.log(replies[0]);
    };
    pi.registerCommand(name, { description, handler: guarded(handler) });
  }

  if (pi.registerMarkdownTransformer) pi.registerMarkdownTransformer(hideTag);
  on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant") return;
    // A script asks for no tag, but in a resumed session the model may copy its earlier replies.
    if (modeOf(ctx) !== "tui") return withText(message, removeTag);
    if (!pi.registerMarkdownTransformer) return withText(message, respellTag);
  });
}

/** Older versions have no `mode`. */
function modeOf(ctx) {
  return ctx.mode ?? (!ctx.hasUI ? "print" : process.stdin.isTTY ? "tui" : "rpc");
}

/** The footer, with the warning at its end in the theme's colour for one. */
function coloured(ctx, footer, warning) {
  if (!warning || process.env.NO_COLOR) return footer;
  return footer.slice(0, -warning.length) + ctx.ui.theme.fg("warning", warning);
}

function tailOf(parts) {
  return parts.map((part) => part.text ?? "").join("\n").slice(-OUTPUT_TAIL);
}

function withText(message, change) {
  const content = message.content.map((part) => (part.type === "text" ? { ...part, text: change(part.text) } : part));
  return { message: { ...message, content } };
}
