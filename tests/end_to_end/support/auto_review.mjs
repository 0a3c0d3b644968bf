// Runs DSH's real Auto review plugin in a DSH that is too old for it, by supplying what that lacks:
// the Auto preset, two methods of a session, and the mark that the web interface puts on a prompt.
import { registerHooks } from "node:module";

const STAND_INS = {
  "@deepseek-ai/dsh-permission-presets": "data:text/javascript,export const AUTO_PRESET = 'auto'",
  "@deepseek-ai/dsh-util-values": "@deepseek-ai/dsh-llm",
};

export const inject = ["llm", "tools"];

export async function apply(ctx, { path }) {
  registerHooks({
    resolve: (name, context, next) =>
      next((context.parentURL?.includes("experimental-auto-review") && STAND_INS[name]) || name, context),
  });
  ctx.on("agent/pre-step", async ({ agent: { session } }, next) => {
    session.snapshotEvents = () => session.events;
    session.isOwnSeq = () => true;
    const step = await next();
    const isTyped = ({ source }) => source.kind === "user" && session.header.origin !== "subagent";
    const marked = (message) => ({ ...message, source: { kind: "user", rpcId: message.id } });
    return { ...step, messages: step.messages.map((message) => (isTyped(message) ? marked(message) : message)) };
  });
  (await import(path)).apply({
    llm: ctx.llm,
    on: (...args) => ctx.on(...args),
    effect: (...args) => ctx.effect(...args),
    permissionPresets: { current: () => "auto", registerAuto: () => () => {} },
    sessions: { list: () => [] },
  });
}
