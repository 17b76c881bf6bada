import { type Command, InvalidArgumentError } from "commander";
import type { AgentOptions } from "../../types.ts";

/** The flags that several commands share, as commander gives them. */
export interface Flags
  extends Pick<
      AgentOptions,
      "agent" | "cwd" | "model" | "effort" | "systemPrompt" | "appendSystemPrompt" | "permission"
    >,
    Pick<
      AgentOptions,
      "projectSettings" | "sandbox" | "home" | "transport" | "baseUrl" | "probe" | "persist" | "workspace"
    > {
  check?: string;
  checkAttempts?: number;
  network?: boolean;
  approve?: string[];
  allowCommand?: string[];
  denyRead?: string[];
  allowRead?: string[];
  fallback?: string[];
  /** Both in seconds. */
  timeout?: number;
  maxWait?: number;
  mcp?: string;
  apiKeyEnv?: string;
  scripted?: boolean;
  config?: string | false;
  trust?: boolean;
  concurrency?: number;
  maxQueue?: number;
  budgetUsd?: number;
  budgetTokens?: number;
  json?: boolean;
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** `agent`, or `agent:model`. */
export function agentAndModel(text: string): { agent: string; model?: string } {
  const [agent = "", model] = text.split(/:(.*)/s);
  return { agent, model };
}

export function number(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Expected a number, such as 30.");
  return Number(text);
}

export function addExample(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export function addConfigFlags(command: Command): Command {
  return command
    .option("--config <file>", "use this config file, trusted, in place of the project's")
    .option("--no-config", "skip the project's files: the flag for a stranger's checkout")
    .option("--trust", "apply the project's files without a record from `reins trust`");
}

/** The flags that say where a vendor keeps its state. */
export function addHomeFlags(command: Command): Command {
  return addConfigFlags(command)
    .option("--cwd <folder>", "the folder that the agent works in")
    .option("--home <home>", "the vendor's home: inherit, private or a path")
    .option("--base-url <url>", "a custom endpoint")
    .option("--api-key-env <name>", "the variable that holds the API key");
}

export function addRunFlags(command: Command): Command {
  command
    .option("-m, --model <id>", "the vendor's model")
    .option("--effort <level>", "none, minimal, low, medium, high, xhigh or max")
    .option("--permission <posture>", "none, read-only (the default), edit or full")
    .option("--workspace <where>", "in-place (the default), or copy to leave the checkout alone")
    .option("--check <command>", "run this after the agent, and send its output back until it passes")
    .option("--check-attempts <count>", "how often the check may run (default: 3)", number)
    .option(
      "--allow-command <words>",
      'let the agent run commands that start so, such as "npm test"; repeatable',
      repeated,
    )
    .option("--deny-read <pattern>", "keep these files from the agent, as in .gitignore; repeatable", repeated)
    .option("--network", "let those commands and the check reach the network")
    .option("--approve <rule>", 'let calls such as "Bash(git diff:*)" past the posture; repeatable', repeated)
    .option("--allow-read <path>", "let the agent read this outside the checkout; repeatable", repeated)
    .option("--mcp <file>", 'give the agent the MCP servers that this JSON file has under "mcpServers"')
    .option("--system-prompt <text>", "replace the vendor's system prompt")
    .option("--append-system-prompt <text>", "add to it")
    .option("--project-settings", "load the checkout's hooks, MCP servers and plugins")
    .option("--sandbox <mode>", "auto, always, or external when this machine is contained already")
    .option("--fallback <agent>", "try this agent, or agent:model, when the first is unavailable; repeatable", repeated)
    .option("--transport <name>", "auto (the default), cli, or a plugin's name")
    .option("--timeout <seconds>", "end the run after this long", number)
    .option("--max-wait <seconds>", "wait this long at most for a usage limit to lift, then go on", number)
    .option("--no-persist", "keep the conversation out of the vendor's history")
    .option("--no-probe", "skip the check that the installed version has the flags needed")
    .option("--scripted", "use the built-in scripted model: no account, no tokens");
  return addHomeFlags(command);
}

/** For the commands that do many runs. */
export function addServiceFlags(command: Command): Command {
  return addRunFlags(command.option("--agent <id>", "the agent for runs that name none"))
    .option("--concurrency <count>", "how many runs go at once", number)
    .option("--max-queue <count>", "how many runs may wait", number)
    .option("--budget-usd <dollars>", "what all runs may cost together", number)
    .option("--budget-tokens <count>", "how many tokens all runs may use together", number);
}
