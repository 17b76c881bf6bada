import { z } from "zod";
import { messageOf } from "../../errors.ts";
import type { Result } from "../../types.ts";
import { excerpt, textSource } from "../../util/excerpt.ts";
import { agentAndModel, type Flags } from "../cli/flags.ts";
import { type RemoteRunOptions, remoteTurnOptions } from "../server/options.ts";
import { defineTool, type Tool } from "../server/tool.ts";
import { TOOLS } from "../server/tools.ts";
import { readContext, renderAttachment } from "./context.ts";
import { saveResult } from "./saved-results.ts";

/** About 10,000 tokens: hosts cut or refuse a tool result that is much longer. */
const USUAL_ANSWER_BYTES = 40_000;
const MOST_FILES = 200;

export const review = z.object({
  status: z.enum(["completed", "failed", "timeout", "cancelled"]),
  agent: z.string(),
  label: z.string().optional(),
  text: z.string().describe("The answer."),
  truncated: z.boolean().describe("Whether the middle of the answer is left out."),
  truncatedContext: z.array(z.string()).describe("The context_refs of which the agent got only head and tail."),
  error: z.object({ kind: z.string(), message: z.string(), retryAt: z.string().optional() }).optional(),
  usage: z.record(z.string(), z.union([z.number(), z.boolean()])),
  durationMs: z.number(),
  changes: z
    .object({
      id: z.string().describe("For the changes tool."),
      files: z.array(
        z.object({
          path: z.string(),
          status: z.string(),
          additions: z.number(),
          deletions: z.number(),
          from: z.string().optional(),
        }),
      ),
      patch: z.string().describe("Of a long one, its head and tail."),
    })
    .optional(),
  check: z
    .object({ passed: z.boolean(), attempts: z.number(), exitCode: z.number().nullable(), output: z.string() })
    .optional(),
  resultPath: z.string().optional().describe("A JSON file with the whole Result."),
  saveError: z.string().optional().describe("Why there is no such file."),
});

export type Review = z.output<typeof review>;

/** The answer, then what the asking agent should know about it. */
export function renderReview(outcome: Review): string {
  const { status, agent, label, text, error, truncated, truncatedContext, resultPath, saveError, changes, check } =
    outcome;
  const notes = [
    `${agent}${label ? ` (${label})` : ""}: ${status}${error ? `, ${error.kind}: ${error.message}` : "."}`,
    truncatedContext.length > 0 && `Context truncated to its head and tail: ${truncatedContext.join(", ")}.`,
    check && `The check ${check.passed ? "passed" : "failed"} at attempt ${check.attempts}.`,
    changes &&
      `It changed ${changes.files.length} files on its copy. The changes have the id ${changes.id}, and are not applied.\n${changes.patch}`,
    truncated && "The answer is truncated to its head and tail.",
    resultPath ? `Whole result: ${resultPath}` : `The result could not be saved: ${saveError}`,
  ];
  return `${text}\n\n${notes.filter(Boolean).join("\n")}`.trimStart();
}

export type Job = "review" | "edit";

const DESCRIPTIONS: Record<Job, string> = {
  review: "Asks another coding agent for a review or a second opinion. It works read-only in the project's folder",
  edit: "Has another coding agent make an edit, and gives its patch and the verdict of the project's check. It works on a private copy of the project",
};

/** The operator's flags, narrowed: the checkout stays as it is, and no fallback goes to an agent that is not on offer. */
const containedOptions = (job: Job, agents: string[], flags: Flags): Partial<RemoteRunOptions> => ({
  ...(job === "edit"
    ? { permission: "edit", workspace: "copy" }
    : { permission: flags.permission === "none" ? "none" : "read-only" }),
  fallback: flags.fallback?.map(agentAndModel).filter(({ agent }) => agents.includes(agent)),
});

export const containedRun = (job: Job, agents: string[], flags: Flags): Tool =>
  defineTool({
    description: `${DESCRIPTIONS[job]} and sees nothing of your conversation, so put what it needs in the prompt and in context_refs.`,
    category: job === "edit" ? "edit" : "run",
    parameters: remoteTurnOptions.pick({ prompt: true, timeoutMs: true }).extend({
      agent: z.enum(agents).describe("The agent to ask."),
      context_refs: z
        .array(z.string().min(1).max(4096))
        .max(200)
        .optional()
        .describe(
          'What to attach: paths of files in the project, "git diff" (all uncommitted changes), ' +
            '"git diff --staged", or "git diff" with a revision or range, such as "git diff main...HEAD".',
        ),
      label: z.string().max(200).optional().describe("A short name for this request, repeated in the result."),
    }),
    async call({ prompt: request, context_refs = [], label, ...options }, context): Promise<Review> {
      const { reins, policy } = context;
      const { maxContextBytes, maxAnswerBytes = USUAL_ANSWER_BYTES } = { ...reins.config.mcpServer, ...flags };
      const capped = (text: string): string => excerpt(textSource(text), maxAnswerBytes).text;
      const attachments = await readContext(policy, context_refs, maxContextBytes);
      const grounding = reins.specs().find(({ id }) => id === options.agent)?.groundingPrompt;
      const prompt = [grounding, request, ...attachments.map(renderAttachment)].filter(Boolean).join("\n\n");
      const result = (await TOOLS.run.call(
        { ...options, ...containedOptions(job, agents, flags), prompt },
        context,
      )) as Result;
      const { status, agent, text, error, usage, durationMs, changes, check } = result;
      // An answer that was paid for is returned even when the disk is full.
      const saved = await saveResult(policy.root, result, label).then(
        (resultPath) => ({ resultPath }),
        (failure) => ({ saveError: messageOf(failure) }),
      );
      return {
        status,
        agent,
        label,
        text: capped(text),
        truncated: Buffer.byteLength(text) > maxAnswerBytes,
        truncatedContext: attachments.filter(({ omittedBytes }) => omittedBytes > 0).map(({ ref }) => ref),
        error: error && { ...error, message: capped(error.message) },
        usage: { ...usage },
        durationMs,
        changes:
          job === "edit" && changes
            ? { id: changes.id, files: changes.files.slice(0, MOST_FILES), patch: capped(changes.patch) }
            : undefined,
        check,
        ...saved,
      };
    },
  });
