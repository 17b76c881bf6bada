// In a file of its own, so that a program which runs once loads no other peer.
import { query } from "@anthropic-ai/claude-agent-sdk";
import { valuesOf } from "./flags.mjs";

export const claudeOptions = ({ command, args, env, cwd }) => ({
  pathToClaudeCodeExecutable: command,
  cwd,
  env,
  model: valuesOf("--model", args)[0],
  settings: valuesOf("--settings", args)[0],
  settingSources: [],
  strictMcpConfig: true,
  tools: ["Read", "Grep", "Glob"],
  permissionMode: "dontAsk",
  systemPrompt: { type: "preset", preset: "claude_code" },
  verbatimPrompts: true,
  extraArgs: { restricted: null },
});

/** Resolves at the result, without waiting for the process to exit. */
export const answerOf = (messages) =>
  new Promise((resolve, reject) => {
    const read = async () => {
      for await (const message of messages) if (message.type === "result") resolve(message.result);
    };
    read().then(() => reject(new Error("The SDK gave no result.")), reject);
  });

export const claudeSdk = (launch) => ({ run: (prompt) => answerOf(query({ prompt, options: claudeOptions(launch) })) });
