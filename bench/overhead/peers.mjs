// Each peer as its own documentation uses it, on the launch that Reins would make.
import { join } from "node:path";
import { startup } from "@anthropic-ai/claude-agent-sdk";
import { createCodexAppServer } from "ai-sdk-provider-codex-cli";
import { KEY, outputOf, quoted, shellScript } from "../support.mjs";
import { answerOf, claudeOptions } from "./claude-sdk.mjs";
import { ahead } from "./floors.mjs";

export { claudeSdk } from "./claude-sdk.mjs";
export { codexSdk } from "./codex-sdk.mjs";

const commandOf = (name) => join(import.meta.dirname, "../node_modules", name, "dist/cli.js");

export function claudeSdkStartup(launch) {
  const prepare = () => startup({ options: claudeOptions(launch) });
  const { run, unused } = ahead(prepare, (spare, prompt) => answerOf(spare.query(prompt)));
  return { run, close: async () => (await unused()).close() };
}

export function codexProvider({ command, args, env, cwd, params }) {
  // Its own `configOverrides` reach only the thread, and some of these are read at the start of the process.
  const codexPath = shellScript(`exec ${quoted(command)} "$@" ${quoted(...args.slice(1))}`);
  const defaultSettings = { codexPath, cwd, env, approvalPolicy: "never", sandboxPolicy: "read-only", logger: false };
  const provider = createCodexAppServer({ defaultSettings });
  async function run(text) {
    const prompt = [{ role: "user", content: [{ type: "text", text }] }];
    const { content } = await provider(params.session.model).doGenerate({ prompt });
    return content.map((part) => part.text ?? "").join("");
  }
  return { run, close: () => provider.close() };
}

export function acpx({ command, args, env, cwd }) {
  const flags = [commandOf("acpx"), "--agent", shellScript(`exec ${quoted(command, ...args)}`), "--format", "quiet"];
  return { run: (prompt) => outputOf({ command: process.execPath, args: [...flags, "exec", prompt], env, cwd }) };
}

/** It takes no vendor flags, so it is held against a bare process with the flags that it prints. */
export async function headless({ command, env: lean, cwd }, { baseUrl, model }) {
  const env = { ...lean, ANTHROPIC_BASE_URL: baseUrl, ANTHROPIC_API_KEY: KEY, HEADLESS_CLAUDE_AUTH: "api" };
  const flags = [commandOf("@roberttlange/headless"), "claude", "--allow", "read-only", "--model", model];
  const run = (prompt, ...more) =>
    outputOf({ command: process.execPath, args: [...flags, "--prompt", prompt, ...more], env, cwd });
  const [, ...printed] = (await run("PROMPT", "--print-command")).trim().replaceAll("'", "").split(" ");
  const bare = (prompt) => ({ command, args: printed.map((word) => (word === "PROMPT" ? prompt : word)), env, cwd });
  return { run, bare };
}
