import type { z } from "zod";
import type { Reins } from "../../api.ts";
import type { AgentEvent, Permission, Question, Session, StartSettings, ToolCall } from "../../types.ts";
import type { Category, Policy } from "./policy.ts";

export type CallId = string | number;

export interface OpenSession {
  session: Session;
  cwd: string;
  permission: Permission;
  /** Ends when all turns so far have. */
  turns?: Promise<unknown>;
  /** The callers of the turns that have not ended, oldest first. The first is asked what the agent wants to know. */
  askers: Caller["ask"][];
}

export type Asking =
  | { type: "approval"; call: ToolCall }
  | ({ type: "question" } & Question)
  | { type: "function"; name: string; input: unknown };

/** What the front end that received a call brings to it. */
export interface Caller {
  /** Unique among the calls under way. `cancel` takes it. */
  id: CallId;
  onEvent?: (event: AgentEvent) => void;
  pace?: StartSettings["pace"];
  /** Puts something to the caller, and resolves with its reply. */
  ask?(question: Asking, signal: AbortSignal): Promise<unknown>;
  signal?: AbortSignal;
  /** Makes an output of a list that may be long. Without it, the output is an array. */
  collect?(items: AsyncIterable<unknown>): Promise<unknown>;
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
