// Puts opencode's tool calls and their results to Checkrein. Anything but a plain yes refuses.
import { execFile } from "node:child_process";

// `--setup` puts the whole command here.
const [program, ...args] = ["checkrein", "hook", "AGENT"];

function ask(payload) {
  return new Promise((resolve) => {
    const hook = execFile(program, args, { maxBuffer: Number.POSITIVE_INFINITY }, (_, stdout) => resolve(stdout));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({ ok: false, message: "Denied by Checkrein: the hook failed." }));
}

export const Checkrein = async ({ directory }) => ({
  "tool.execute.before": async (input, output) => {
    const { ok, replacement, message } = await ask({ event: "before", directory, input, output });
    if (ok !== true) throw new Error(message);
    if (replacement === undefined) return;
    for (const key of Object.keys(output.args)) delete output.args[key];
    Object.assign(output.args, replacement);
  },
  "tool.execute.after": async (input, output) => {
    const { ok, replacement, message } = await ask({ event: "after", directory, input, output });
    output.output = ok === true ? (replacement ?? output.output) : message;
  },
});
