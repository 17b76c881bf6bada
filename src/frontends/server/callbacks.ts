import { z } from "zod";
import type { AgentFunction, AgentOptions, Approval } from "../../types.ts";
import { withoutUndefined } from "../../util/objects.ts";
import { CallError } from "./errors.ts";
import type { Policy } from "./policy.ts";
import type { Caller } from "./tool.ts";

/** What a remote caller offers to answer while a run goes on. */
export const remoteCallbacks = z.strictObject({
  approvals: z.boolean().optional().describe("Sends an `approval` frame for each call that the posture would deny."),
  questions: z.boolean().optional().describe("Lets the agent ask, by a `question` frame."),
  functions: z
    .record(
      z.string(),
      z.strictObject({ description: z.string(), input: z.record(z.string(), z.unknown()).optional() }),
    )
    .optional()
    .describe("Tools of the host's, each with the JSON Schema of its input. A call comes as a `function` frame."),
});

type Callbacks = Pick<AgentOptions, "onApproval" | "onQuestion" | "functions">;

export function callbacksFor(
  { approvals, questions, functions }: z.output<typeof remoteCallbacks>,
  policy: Policy,
  ask: Caller["ask"],
): Callbacks {
  if (!approvals && !questions && !functions) return {};
  if (!ask) throw new CallError("invalid_params", "This server has no way to ask its caller.");
  if (approvals) policy.require("approve");
  const offered = Object.entries(functions ?? {}).map(([name, shape]): [string, AgentFunction] => [
    name,
    { ...shape, run: (input, { signal }) => ask({ type: "function", name, input }, signal) },
  ]);
  return withoutUndefined<Callbacks>({
    onApproval: approvals
      ? (call, { signal }) => ask({ type: "approval", call }, signal) as Promise<Approval>
      : undefined,
    onQuestion: questions
      ? (question, { signal }) => ask({ type: "question", ...question }, signal) as Promise<string>
      : undefined,
    functions: functions && Object.fromEntries(offered),
  });
}
