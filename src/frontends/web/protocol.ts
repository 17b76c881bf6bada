// What the server and the page say to each other. The page bundles this file, so it imports types alone.
import type { Effort, EventBody, Permission, Status, ToolCall, Usage } from "../../types.ts";

export const MAX_COMPARED = 4;
export const EXAMPLES = ["read", "write", "shell", "stream"] as const;

/** A ready-made script for the scripted model. */
export type Example = (typeof EXAMPLES)[number];

export interface Settings {
  agent: string;
  model?: string;
  effort?: Effort | "default";
  permission: Permission;
}

export interface Setup {
  /** New at each start of the server. */
  id: string;
  root: string;
  scripted: boolean;
  defaults: Partial<Settings>;
  /** The operator's flags that "Copy as code" repeats. */
  carried: Record<string, string | undefined>;
  /** The postures that the operator has not allowed. */
  locked: Permission[];
}

export interface TurnStart {
  /** What the user wrote. */
  prompt: string;
  /** What an example added to it. */
  script?: string;
  settings: Settings;
  /** The conversation that the turn went on with. */
  resume?: string;
  /** Absent on a turn that was read from history. */
  startedAt?: number;
}

export interface TurnEnd {
  status: Status | "refused";
  error?: { kind: string; message: string; retryAt?: string };
  usage?: Usage;
  durationMs?: number;
}

export interface Question {
  key: string;
  /** Why the operator's policy leaves only "deny". */
  locked?: string;
}

export type Step =
  | Extract<EventBody, { type: "message" | "message.withdrawn" | "reasoning" | "tool.call" | "tool.result" | "notice" }>
  | ({ type: "start" } & TurnStart)
  | ({ type: "question"; call: ToolCall } & Question)
  | { type: "answer"; key: string; approved: boolean }
  | ({ type: "end" } & TurnEnd);

/** One line of a thread's log. A chat's turns follow one another; a comparison's run side by side. */
export type Entry = Step & { turn: number };

export interface ThreadInfo {
  id: string;
  kind: "chat" | "compare";
  title: string;
  /** Those of a chat's last turn, or of each compared agent. */
  settings: Settings[];
  running: boolean;
  sessionRef?: string;
}

export interface LogPage {
  entries: Entry[];
  /** Whether to ask again: a turn is running, or entries are left. */
  more: boolean;
}

export interface Problem {
  error: { code: string; message: string };
}
