// Forwards the events of OpenCode's server to the hook. To throw here is to stop a prompt or a call, so only that does.
import { randomUUID } from "node:crypto";
import { isMainThread } from "node:worker_threads";
import { asWords, guarded, NO_ANSWER, OUTPUT_TAIL, SECOND, textOf } from "../shared/hook.mjs";
import { removeTag } from "../shared/tag.mjs";
import { asker, isCommand, SHOW } from "./link.mjs";

const TOOLS = ["bash", "edit", "write", "apply_patch"];
// The terminal runs its server in a worker. Any other server may have a person or a program in front of it.
const MODE = !isMainThread ? "tui" : process.argv.includes("run") ? "print" : "rpc";

export function connect({ client, directory }, command) {
  const askHook = asker(command, MODE);
  const sessions = new Map(); // by id
  const originals = new Map(); // by the id of a running call, the text of the file that it overwrites
  const invoked = new Map(); // by session, the command that is being expanded: its template must lift no rule
  const closing = new AbortController();

  /** A subagent has a session of its own, and shares the turn of the `main` one. */
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { parentID } = (await client.session.get({ path: { id } })).data;
      const session = { id, main: parentID && (await sessionOf(parentID)).main, turn: {}, unheard: [] };
      session.main ??= session;
      if (!sessions.has(id)) sessions.set(id, session);
    }
    return sessions.get(id);
  }

  async function ask({ id, main }, name, fields, signal) {
    const who = { session_id: main.id, agent_id: id === main.id ? "" : id, turn_id: main.turn.id, cwd: directory };
    const answer = await askHook(name, { ...who, ...fields }, signal);
    const text = name === "command" ? (answer.reply ??= NO_ANSWER) : answer.notice;
    const properties = { command: SHOW + JSON.stringify({ id: main.id, text }) };
    if (text || name === "agent_end") client.tui.publish({ body: { type: "tui.command.execute", properties } });
    return answer;
  }

  /** Returns the answer if the prompt is a command. Any other waits for the system prompt, which has its files. */
  async function takePrompt({ sessionID }, { message, parts }) {
    const session = await sessionOf(sessionID);
    const written = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
    const prompt = MODE === "print" ? unquoted(written.join("\n")) : written.join("\n");
    const typed = invoked.get(sessionID) ?? prompt;
    invoked.delete(sessionID);
    if (session.main !== session) return;
    if (isCommand(prompt)) return ask(session, "command", { prompt, typed: false });
    const goesOn = (session.isBusy || session.isSendingBack) && session.turn.id && !session.turn.isOver;
    if (!goesOn) session.turn = { id: randomUUID(), sent: message.time.created };
    session.isSendingBack = false;
    session.unheard.push(typed);
  }

  async function addContext({ sessionID }, { system }) {
    const system_prompt = system.join("\n");
    if (!sessionID || !system_prompt.includes("<env>")) return; // a request for a title or a summary
    const session = await sessionOf(sessionID);
    // Instruction files are read anew for each request, so an exported rule may have come or gone.
    const [known, prompts] = [session.system, session.unheard.splice(0)];
    session.system = system_prompt;
    if (session.main !== session) {
      if (known !== system_prompt) session.context = (await ask(session, "subagent", { system_prompt })).context;
    } else if (prompts.length || known !== system_prompt) {
      const source = known || session.forked ? "compact" : "startup"; // the first only looks at the files again
      await session.forked;
      if (known !== system_prompt) await ask(session, "session_start", { source, system_prompt });
      const fields = { prompt: asWords(prompts.join("\n")), sent_ms: session.turn.sent };
      const { context, blocks, compares } = await ask(session, "before_agent_start", fields);
      Object.assign(session, { context, blocks, compares });
    }
    if (session.context) system.push(`${system.pop()}\n\n${session.context}`); // some models take only one
  }

  async function denialOf({ tool, sessionID, callID }, { args }) {
    if (!TOOLS.includes(tool)) return;
    const session = await sessionOf(sessionID);
    if (tool === "write" && session.main.compares) originals.set(callID, textOf(args.filePath, directory));
    if (session.main.blocks) return (await ask(session, "tool_call", { tool_name: tool, tool_input: args })).denial;
  }

  async function remind({ tool, sessionID, callID, args }, result) {
    if (!TOOLS.includes(tool)) return;
    const { context } = await ask(await sessionOf(sessionID), "tool_result", {
      tool_name: tool,
      tool_input: args,
      original: originals.get(callID) ?? null,
      output: result.output.slice(-OUTPUT_TAIL),
      is_error: tool === "bash" && result.metadata.exit !== 0,
    });
    originals.delete(callID);
    if (context) result.output += `\n\n${context}`;
  }

  /** Nothing waits for this, and `opencode run` is leaving by now, so its turn cannot be sent back. */
  async function endTurn(session) {
    const { id, turn, last = {} } = session;
    const was_cut_short = Boolean(last.error) || [undefined, "tool-calls"].includes(last.finish);
    const reply = { last_assistant_message: turn.reply };
    if (session.blocks && MODE !== "print" && !was_cut_short && !turn.isSentBack) {
      const { send_back: text } = await ask(session, "before_end", reply);
      if (session.turn !== turn) return; // the person has gone on
      if (text) {
        turn.isSentBack = session.isSendingBack = true;
        const { agent, providerID, modelID, variant } = last;
        const parts = [{ type: "text", text, synthetic: true }];
        const body = { agent, model: { providerID, modelID }, variant, parts };
        return client.session.promptAsync({ path: { id }, body });
      }
    }
    turn.isOver = true;
    await ask(session, "agent_end", { ...reply, stop_hook_active: true, was_cut_short }, closing.signal);
  }

  async function follow({ event: { type, properties } }) {
    const { info, status, sessionID } = properties;
    const session = sessions.get(sessionID);
    if (type === "session.created" && / \(fork #\d+\)$/.test(info.title)) {
      const fork = await sessionOf(info.id); // at once, so that a pause is carried over before `/mood on` can end it
      fork.forked = ask(fork, "session_start", { source: "fork" });
    }
    if (!session?.system || session.main !== session) return;
    if (type === "message.updated" && info.role === "assistant" && !info.summary) session.last = info;
    if (type === "session.status") {
      const hasEnded = session.isBusy && status.type === "idle" && !session.turn.isOver;
      session.isBusy = status.type !== "idle";
      if (hasEnded) session.ending = guarded(endTurn)(session);
    }
  }

  return {
    event: guarded(follow),
    "command.execute.before": async (call) => void invoked.set(call.sessionID, `${call.command} ${call.arguments}`),
    "chat.message": async (...values) => {
      const answer = await guarded(takePrompt)(...values);
      if (!answer) return;
      // Only an error keeps a prompt from the model, and a script would take that for a failure.
      if (MODE === "print") await new Promise(() => process.stdout.write(`${answer.reply}\n`, () => process.exit(0)));
      throw new Error(answer.reply);
    },
    "experimental.chat.system.transform": guarded(addContext),
    "tool.execute.before": async (...values) => {
      const denial = await guarded(denialOf)(...values);
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": guarded(remind),
    "experimental.text.complete": guarded(async ({ sessionID }, part) => {
      if (MODE === "print") part.text = removeTag(part.text); // in a resumed session, the model may copy its past
      (await sessionOf(sessionID)).turn.reply = part.text.slice(-OUTPUT_TAIL);
    }),
    dispose: guarded(async () => {
      const used = [...sessions.values()].filter((session) => session.system && session.main === session);
      const endings = Promise.all(used.map((session) => session.ending));
      await Promise.race([endings, new Promise((done) => setTimeout(done, SECOND).unref())]);
      closing.abort();
      await Promise.all(used.map((session) => ask(session, "session_shutdown")));
    }),
  };
}

/** `opencode run` puts quotes around each argument that has a space in it. */
function unquoted(prompt) {
  return prompt.replace(/"((?:\\"|[^"])* (?:\\"|[^"])*)"/gs, (_, words) => words.replaceAll('\\"', '"'));
}
