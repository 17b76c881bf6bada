// The run options that a remote caller may set. An option that is not named here is refused.
import { z } from "zod";
import { OPTION_SCHEMAS } from "../../about.ts";
import type { RunOptions } from "../../index.ts";

/** The most that one request to a server may hold. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

export const name = z.string().min(1).max(256);

/** Node's timers fire at once past 2^31 - 1 ms. */
export const milliseconds = z.number().positive().max(2_147_483_647);

/** An option as the library's own schema has it. */
function asInLibrary<Name extends keyof RunOptions>(option: Name, description?: string) {
  const { description: own, ...schema } = OPTION_SCHEMAS[option] ?? {};
  return (z.fromJSONSchema(schema) as z.ZodType<NonNullable<RunOptions[Name]>>)
    .optional()
    .describe(description ?? String(own));
}

const image = z.union([
  z.string().min(1).describe("A file under the root folder, relative to it."),
  z.strictObject({ data: z.base64(), mediaType: name }),
]);

const modelChoice = z.strictObject({
  agent: name.optional().describe("The id of an agent. Default: the server's."),
  model: name.optional().describe("The vendor's model id."),
  effort: asInLibrary("effort"),
});

/** What stays the same for all turns of a conversation. */
export const remoteSessionOptions = modelChoice.extend({
  cwd: z.string().min(1).optional().describe("A folder under the root folder, relative to it. Default: the root."),
  permission: asInLibrary("permission", "The posture. `edit` and `full` need the operator's --allow."),
  workspace: asInLibrary("workspace"),
  check: z.string().optional().describe("The check that the operator has named, which edits get anyway."),
  systemPrompt: asInLibrary("systemPrompt"),
  appendSystemPrompt: asInLibrary("appendSystemPrompt"),
  resume: name.optional().describe("The sessionRef of a conversation of `cwd` to go on with."),
  continue: asInLibrary("continue"),
  fork: asInLibrary("fork"),
  persist: asInLibrary("persist"),
  maxWaitMs: asInLibrary("maxWaitMs"),
  transport: name.optional().describe("A transport of the agent. Default: auto."),
  fallback: z.array(modelChoice).max(16).optional().describe("Tried in order when the agent is unavailable."),
});

export const remoteTurnOptions = z.strictObject({
  prompt: z.string().min(1).describe("What to ask."),
  images: z.array(image).optional().describe("Files, or base64 data with a media type."),
  schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema for the answer, given as `output`."),
  metadata: z.unknown().optional().describe("Any value of yours, which comes back in the Result."),
  timeoutMs: asInLibrary("timeoutMs"),
  idleTimeoutMs: asInLibrary("idleTimeoutMs"),
});

export const remoteRunOptions = remoteSessionOptions.extend(remoteTurnOptions.shape);

export type RemoteRunOptions = z.output<typeof remoteRunOptions>;
