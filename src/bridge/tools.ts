import { answerSchema, describeIssues } from "../answer/schema.ts";
import { ReinsError } from "../errors.ts";
import { BRIDGE_TOOLS } from "../events/bridge-calls.ts";
import type { BridgeTurn } from "../launch/launch.ts";
import { runCommand } from "../sandbox/commands.ts";
import type { AgentFunction, AgentOptions, PlanStep, Question, ToolCall, ToolResult } from "../types.ts";
import { excerpt, textSource } from "../util/excerpt.ts";
import type { Fields } from "../util/objects.ts";
import { allowedWords } from "../util/shell-words.ts";

export type Outcome = Omit<ToolResult, "id">;

export interface BridgeTool {
  name: string;
  description: string;
  inputSchema: Fields & { type: "object" };
  /** What a call is told as, beyond its name and input. */
  describe?(input: Fields): Partial<ToolCall>;
  /** A throw is the tool's error. */
  call(input: unknown, turn: BridgeTurn): Promise<Outcome>;
}

const MOST_OUTPUT_BYTES = 30_000;
const COMMAND_LIMIT_MS = 15 * 60_000;

const NO_INPUT = { type: "object", properties: {} };
const COMMAND_INPUT = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
const QUESTION_INPUT = {
  type: "object",
  properties: {
    question: { type: "string" },
    options: { type: "array", items: { type: "string" }, description: "Answers to suggest." },
  },
  required: ["question"],
};

const PLAN_INPUT = {
  type: "object",
  properties: {
    steps: {
      type: "array",
      items: {
        type: "object",
        properties: {
          text: { type: "string" },
          status: { type: "string", enum: ["pending", "in-progress", "completed"] },
        },
        required: ["text", "status"],
      },
    },
  },
  required: ["steps"],
};

/** A tool whose input is validated ahead of `call`. */
function defineTool<Input>(
  name: string,
  { description, input = NO_INPUT }: Omit<AgentFunction, "run">,
  call: (input: Input, turn: BridgeTurn) => Promise<Outcome>,
): BridgeTool {
  const schema = answerSchema(input);
  const { $schema: _, type = "object", ...shape } = schema.describe();
  if (type !== "object")
    throw new ReinsError("invalid-option", `functions.${name}.input must be the schema of an object.`);
  return {
    name,
    description,
    inputSchema: { ...shape, type },
    async call(given, turn) {
      const verdict = await schema.validate(given);
      if (verdict.issues) throw new Error(`The input is not valid:\n${describeIssues(verdict.issues, "the input")}`);
      return call(verdict.value as Input, turn);
    },
  };
}

function functionTool(name: string, own: AgentFunction): BridgeTool {
  return defineTool(name, own, async (input, { signal }) => {
    const value = await own.run(input, { signal });
    return { output: typeof value === "string" ? value : (JSON.stringify(value) ?? "Done."), isError: false };
  });
}

function questionTool(ask: NonNullable<AgentOptions["onQuestion"]>): BridgeTool {
  const description = "Asks the user a question, and gives their answer. Use it for a decision that is theirs to make.";
  return defineTool<Question>(
    BRIDGE_TOOLS.question,
    { description, input: QUESTION_INPUT },
    async ({ question, options = [] }, { signal }) => ({
      output: String((await ask({ question, options }, { signal })) ?? "") || "The user gave no answer.",
      isError: false,
    }),
  );
}

function planTool(): BridgeTool {
  const description =
    "Shows the user your plan for a task of several steps. Send the whole plan again when a step starts or ends.";
  return defineTool<{ steps: PlanStep[] }>(
    BRIDGE_TOOLS.plan,
    { description, input: PLAN_INPUT },
    async ({ steps }, { report }) => {
      report({ type: "plan", steps });
      return { output: "The plan is shown.", isError: false };
    },
  );
}

function commandTool(allowed: readonly string[]): BridgeTool {
  const rule = `It must start with one of: ${allowed.map((each) => JSON.stringify(each)).join(", ")}. There is no shell, so it can have no &&, pipe, redirection, variable or glob.`;
  const description = `Runs one command in the project's folder, and gives its output. ${rule}`;
  const tool = defineTool<{ command: string }>(
    BRIDGE_TOOLS.command,
    { description, input: COMMAND_INPUT },
    async ({ command }, { launch, signal, report }) => {
      const words = allowedWords(command.trim(), allowed);
      if (!words) return { output: `This command is not allowed. ${rule}`, isError: true, denied: true };
      let [head, tail] = ["", ""];
      const onText = (text: string): void => {
        if (head.length < MOST_OUTPUT_BYTES) head += text;
        else tail = (tail + text).slice(-MOST_OUTPUT_BYTES);
      };
      const exitCode = await runCommand(launch, words, { signal, timeoutMs: COMMAND_LIMIT_MS, onText, emit: report });
      const { text } = excerpt(textSource(head + tail), MOST_OUTPUT_BYTES);
      if (exitCode === 0) return { output: text || "It printed nothing.", isError: false };
      return {
        output: `${text}\n${exitCode === null ? "It did not finish." : `It exited with code ${exitCode}.`}`.trimStart(),
        isError: true,
      };
    },
  );
  return { ...tool, describe: ({ command }) => ({ kind: "execute", command: String(command) }) };
}

export function toolsFor({ functions = {}, onQuestion, plan, policy }: AgentOptions): BridgeTool[] {
  return [
    ...Object.entries(functions).map(([name, own]) => functionTool(name, own)),
    ...(onQuestion ? [questionTool(onQuestion)] : []),
    ...(plan ? [planTool()] : []),
    ...(policy?.commands?.length ? [commandTool(policy.commands)] : []),
  ];
}
