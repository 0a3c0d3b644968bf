// Checkrein's extension for pi. Anything but a plain yes from the hook refuses the action.
import { execFile } from "node:child_process";

const [program, ...args] = ["checkrein", "hook", "pi"];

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

const call = (event) => ({ tool_name: event.toolName, tool_input: event.input });

export default function (pi) {
  pi.on("input", async (event, context) => {
    const { allow, changed, reason } = await ask(context, "UserPromptSubmit", { prompt: event.text });
    if (allow) return { action: "transform", text: changed ?? event.text, images: event.images };
    tell(context, reason);
    return { action: "handled" };
  });

  pi.on("tool_call", async (event, context) => {
    const { allow, changed, reason } = await ask(context, "PreToolUse", call(event));
    if (!allow) return { block: true, reason };
    if (changed === undefined) return;
    for (const key of Object.keys(event.input)) delete event.input[key];
    Object.assign(event.input, changed);
  });

  pi.on("tool_result", async (event, context) => {
    const tool_response = event.content.map((block) => block.text ?? "");
    const { allow, changed, reason } = await ask(context, "PostToolUse", { ...call(event), tool_response });
    if (!allow) return { content: [{ type: "text", text: reason }], isError: true };
    if (changed !== undefined) return { content: [{ type: "text", text: changed }] };
  });
}
