// Checkrein's plugin for DSH. Its command says which of two jobs it does. Any failure refuses.
import { execFile } from "node:child_process";

const [program, ...args] = ["checkrein", "hook", "AGENT"];
const limitSeconds = Number(args[args.indexOf("--deadline") + 1]) + 30;
const job = args.find((word) => word.startsWith("dsh-"));

export const name = `checkrein-${job}`;
export const inject = ["agents"];

export function apply(ctx) {
  if (job === "dsh-review") answerReviews(ctx);
  else relayPrompts(ctx);
}

// Rejects unless the hook ends well with an answer.
function ask(payload, signal) {
  return new Promise((resolve, reject) => {
    const options = { maxBuffer: Number.POSITIVE_INFINITY, timeout: limitSeconds * 1000, signal };
    const hook = execFile(program, args, options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    hook.stderr.on("data", (line) => console.error(String(line).trim()));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
  }).then(JSON.parse);
}

function failure(error) {
  const cause = error?.code ?? error?.signal ?? "no answer";
  return `Denied by Checkrein: the hook failed (${cause}). Check that ${program} runs.`;
}

// A sub-agent's task also has the source `user`, though a model wrote it.
const isSubagent = (agent) => agent.session.header.origin === "subagent";

function relayPrompts(ctx) {
  ctx.on("agent/pre-step", async ({ agent, messages, signal }, next) => {
    const { id: session_id, cwd } = agent.session.header;
    for (const { source, content } of isSubagent(agent) ? [] : messages) {
      if (source.kind !== "user") continue;
      const prompt = content.map((block) => block.text ?? "").join("");
      const has_attachment = content.some((block) => block.type !== "text");
      const payload = { hook_event_name: "UserPromptSubmit", session_id, cwd, prompt, has_attachment };
      const answer = await ask(payload, signal).catch((error) => ({ reason: failure(error) }));
      if (answer?.allow === true) continue;
      console.error(answer?.reason);
      return { kind: "reject" };
    }
    return next();
  });
}

function answerReviews(ctx) {
  const records = new WeakMap();

  async function review(agent, { system, messages, signal }) {
    // A sub-agent's calls are judged in the session that holds the user's words.
    while (isSubagent(agent)) agent = ctx.agents.get(agent.session.header.parentSession);
    if (!records.has(agent)) records.set(agent, { heard: [], queue: Promise.resolve() });
    const record = records.get(agent);
    // One at a time, so that parallel calls do not both send a new prompt.
    const answered = record.queue.then(async () => {
      const answer = await ask({ session_id: agent.session.header.id, heard: record.heard, system, messages }, signal);
      record.heard.push(...(answer.heard ?? []));
      signal?.throwIfAborted();
      return JSON.stringify({ ...answer.review });
    });
    record.queue = answered.catch(() => {});
    return answered;
  }

  async function* reply(pending) {
    const text = await pending;
    yield { type: "block-start", index: 0, blockType: "text" };
    yield { type: "text-delta", index: 0, text };
    yield { type: "block-end", index: 0, block: { type: "text", text } };
    yield { type: "finish", reason: { kind: "stop" } };
  }

  // Either sign is enough, so that a request whose form has changed is denied, and not passed to a model.
  const isReview = ({ system, messages }) =>
    String(system).startsWith("REVIEW_POLICY") ||
    (messages?.length === 1 && String(messages[0].source?.plugin).endsWith("auto-review"));
  const denial = (error) => JSON.stringify({ risk: "medium", decision: "deny", reason: failure(error) });

  ctx.on(
    "llm/stream",
    (request, next) => (isReview(request) ? reply(review(ctx.agents.currentInitiator(), request).catch(denial)) : next()),
    { prepend: true },
  );
}
