import type { z } from "zod";
import { didYouMean, messageOf, ReinsError } from "../../errors.ts";

export type CallErrorCode = "policy_denied" | "invalid_params" | "unknown_tool" | "duplicate_id" | "bad_frame";

/** A remote caller's request that is refused before it reaches the library. */
export class CallError extends Error {
  override readonly name = "CallError";
  readonly code: CallErrorCode;

  constructor(code: CallErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** What a remote caller is told about anything thrown. A `ReinsError` keeps its own code. */
export function describeError(error: unknown): { code: string; error: string; files?: string[] } {
  const isRefusal = error instanceof CallError || ReinsError.isInstance(error);
  return {
    code: isRefusal ? error.code : "internal",
    error: messageOf(error),
    ...(ReinsError.isInstance(error) && error.files && { files: error.files }),
  };
}

/** The schemas are the allowlist. This list only picks the words for a key that they have refused. */
const OPERATOR_OPTIONS = new Set([
  ...["command", "args", "env", "inheritEnv", "mcp", "baseUrl", "apiKey", "home"],
  ...["projectSettings", "sandbox", "tools", "probe", "killGraceMs", "policy"],
]);

/** Throws `policy_denied` for an option that is the operator's alone, and `invalid_params` for any other fault. */
export function parseParams<Schema extends z.ZodObject>(schema: Schema, params: unknown): z.output<Schema> {
  const parsed = schema.safeParse(params);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const keysOf = (issue: z.core.$ZodIssue): string[] => (issue.code === "unrecognized_keys" ? issue.keys : []);
  const reserved = issues.flatMap(keysOf).find((key) => OPERATOR_OPTIONS.has(key));
  if (reserved) {
    throw new CallError("policy_denied", `Only the operator can set "${reserved}", by a flag or in config.`);
  }
  const faults = issues.slice(0, 5).map((issue) => {
    const [key] = keysOf(issue);
    if (issue.path.length > 0) return `${issue.path.join(".")}: ${issue.message}.`;
    return `${issue.message}.${key ? didYouMean(key, Object.keys(schema.shape)) : ""}`;
  });
  throw new CallError("invalid_params", faults.join(" "));
}
