// Checkrein's extension for pi. Anything but a plain yes from the hook refuses the action.
import { execFile } from "node:child_process";

const [program, ...args] = ["checkrein", "hook", "AGENT"];

function ask(context, hook_event_name, fields) {
  return new Promise((resolve) => {
    const session_id = context.sessionManager.getSessionId();
    const options = { maxBuffer: Number.POSITIVE_INFINITY, signal: context.signal };
    const hook = execFile(program, args, options, (error, stdout) => {
      try {
        const answer = JSON.parse(stdout);
        resolve({ ...answer, allow: !error && answer.allow === true });
      } catch {
        resolve({ reason: `Denied by Checkrein: the hook failed (${error?.code ?? "no answer"}).` });
      }
    });
    hook.stderr.on("data", (line) => tell(context, String(line).trim()));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify({ hook_event_name, session_id, cwd: context.cwd, ...fields }));
  }).catch((error) => ({ reason: `Denied by Checkrein: the hook failed (${error}).` }));
}

function tell(context, message) {
  if (context.hasUI) context.ui.notify(message, "warning");
  else console.error(message);
}

// A custom message reaches the model, and does not come back through `input` as the user's.
const note = (content) => ({ customType: "checkrein", content, display: true });

const call = (event) => ({ tool_name: event.toolName, tool_input: event.input });

function lastAnswer(messages) {
  const content = messages.findLast((message) => message.role === "assistant")?.content ?? [];
  return content.map((block) => block.text ?? "").join("");
}

export default function (pi) {
  async function judge(context, event, fields) {
    const answer = await ask(context, event, fields);
    const deliverAs = context.isIdle() ? "nextTurn" : "steer";
    if (answer.reminder) pi.sendMessage(note(answer.reminder), { deliverAs });
    if (answer.stop && !context.isIdle()) {
      tell(context, answer.reason);
      context.abort();
    }
    return answer;
  }

  pi.on("input", async (event, context) => {
    const prompt = { prompt: event.text, source: event.source, has_attachment: event.images?.length > 0 };
    const { allow, changed, reason } = await judge(context, "UserPromptSubmit", prompt);
    if (allow) return { action: "transform", text: changed ?? event.text, images: event.images };
    tell(context, reason);
    return { action: "handled" };
  });

  pi.on("tool_call", async (event, context) => {
    const { allow, changed, reason } = await judge(context, "PreToolUse", call(event));
    if (!allow) return { block: true, reason };
    if (changed === undefined) return;
    for (const key of Object.keys(event.input)) delete event.input[key];
    Object.assign(event.input, changed);
  });

  pi.on("tool_result", async (event, context) => {
    const tool_response = event.content.map((block) => block.text ?? "");
    const { allow, changed, reason } = await judge(context, "PostToolUse", { ...call(event), tool_response });
    if (!allow) return { content: [{ type: "text", text: reason }], isError: true };
    if (changed !== undefined) return { content: [{ type: "text", text: changed }] };
  });

  pi.on("agent_before_settle", async (event, context) => {
    if (event.outcome !== "completed") return;
    const last_assistant_message = lastAnswer(event.context.llmMessages);
    const { allow, another_turn } = await ask(context, "Stop", { last_assistant_message });
    if (!allow || !another_turn) return;
    return { entries: [...event.entries, { type: "custom_message", ...note(another_turn) }], continue: true };
  });
}
