import type { z } from "zod";
import type { Reins } from "../../api.ts";
import type { AgentEvent, AgentOptions, Permission, Session, StartSettings } from "../../types.ts";
import type { Category, Policy } from "./policy.ts";

export type CallId = string | number;

export interface OpenSession {
  session: Session;
  agent: string | undefined;
  cwd: string;
  permission: Permission;
  /** Ends when all turns so far have. */
  turns?: Promise<unknown>;
}

/** What the front end that received a call brings to it. */
export interface Caller {
  /** Unique among the calls under way. `cancel` takes it. */
  id: CallId;
  onEvent?: (event: AgentEvent) => void;
  pace?: StartSettings["pace"];
  /** For a run, or for all turns of a session that this call opens. Needs the `approve` category. */
  onApproval?: AgentOptions["onApproval"];
  signal?: AbortSignal;
  /** For a caller that does not keep the patch itself: saves it for `reins changes`. */
  savesChanges?: boolean;
}

export interface CallContext extends Caller {
  reins: Reins;
  policy: Policy;
  signal: AbortSignal;
  sessions: Map<string, OpenSession>;
  /** False when no call with this id is under way. */
  cancel(id: CallId): boolean;
  /** Keeps the call's id taken, and open to `cancel`, until `work` ends, though the output is given at once. */
  outliveOutput(work: Promise<unknown>): void;
  /** Runs `step` once the steps of all earlier calls have ended. Call it before the first `await`. */
  inOrder<Value>(step: () => Promise<Value>): Promise<Value>;
}

export interface Tool<Parameters extends z.ZodObject = z.ZodObject> {
  description: string;
  /** A tool without one is always allowed. */
  category?: Category;
  parameters: Parameters;
  call(params: z.output<Parameters>, context: CallContext): unknown;
}

/** Infers the type of `params` from `parameters`. */
export const defineTool = <Parameters extends z.ZodObject>(tool: Tool<Parameters>): Tool<Parameters> => tool;
