// In a file of its own, so that a program which runs once loads no other peer.
import { Codex } from "@openai/codex-sdk";
import { valuesOf } from "./flags.mjs";

export function codexSdk({ command, args, env, cwd, params }) {
  const codex = new Codex({ codexPathOverride: command, env, configOverrides: valuesOf("-c", args) });
  const options = { model: params.session.model, workingDirectory: cwd };
  return { run: async (prompt) => (await codex.startThread(options).run(prompt)).finalResponse };
}
