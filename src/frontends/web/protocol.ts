// What the server and the page say to each other. The page bundles this file, so it imports types alone.
import type { SavedChanges } from "../../admin-changes.ts";
import type {
  AgentOptions,
  CheckResult,
  EventBody,
  Permission,
  Question,
  Status,
  ToolCall,
  Usage,
} from "../../types.ts";
import type { Flags } from "../cli/flags.ts";

export const MAX_COMPARED = 4;
/** How many threads count as open. Older ones are listed with the history. */
export const MAX_OPEN = 30;
export const EXAMPLES = ["read", "write", "shell", "question", "stream"] as const;

/** A ready-made script for the scripted model. */
export type Example = (typeof EXAMPLES)[number];

export interface Settings extends Pick<AgentOptions, "model" | "effort" | "workspace"> {
  agent: string;
  permission: Permission;
}

export interface Setup {
  /** New at each start of the server. */
  id: string;
  root: string;
  scripted: boolean;
  defaults: Partial<Settings>;
  /** The command that checks an edit. */
  check?: string;
  /** The postures that the operator has not allowed. */
  locked: Permission[];
  mayApprove: boolean;
  /** Whether the operator has taken away the lists of models and plan limits. */
  hidesCatalog: boolean;
}

export interface TurnStart {
  /** What the user wrote. */
  prompt: string;
  example?: Example;
  /** What the example added to the prompt. */
  script?: string;
  settings: Settings;
  /** The server's flags at the time. */
  flags?: Flags;
  /** Absent on a turn that was read from a vendor's history. */
  startedAt?: number;
}

/** The agent has started, and the time from here on is its work. */
export interface TurnReady {
  at?: number;
  sessionRef?: string;
  model?: string;
}

export interface TurnEnd {
  /** The server ended during an `interrupted` turn. A vendor's history has no answer to an `unanswered` one. */
  status: Status | "refused" | "interrupted" | "unanswered";
  error?: { kind: string; message: string; retryAt?: string };
  usage?: Usage;
  durationMs?: number;
  /** The part of `durationMs` that followed the agent's start. */
  workMs?: number;
  model?: string;
  check?: CheckResult;
  /** The id of the saved changes. */
  changes?: string;
}

export interface Hunk {
  /** Absent where the place in the file is not known. */
  oldStart?: number;
  newStart?: number;
  /** Each starts with a space, `+`, `-` or a backslash. */
  lines: string[];
}

export interface FileDiff {
  path: string;
  from?: string;
  /** Of a `written` file, nothing tells whether it was there before. */
  status: "added" | "modified" | "deleted" | "renamed" | "replaced" | "written";
  additions: number;
  deletions: number;
  hunks: Hunk[];
  /** What the lines do not show. */
  note?: string;
}

export type Field = [label: string, text: string];

/** A tool call, ready to be drawn. `fields` has all of its input that `diffs` does not show. */
export interface ShownCall extends Pick<ToolCall, "id" | "name" | "kind" | "parentId"> {
  gist: string;
  fields: Field[];
  diffs: FileDiff[];
}

export interface ApprovalRequest {
  key: string;
  /** Why the operator's policy leaves only "deny". */
  locked?: string;
}

export const RELAYED = [
  "message",
  "message.withdrawn",
  "reasoning",
  "tool.result",
  "plan",
  "check.started",
  "check.ended",
  "notice",
] as const;

export type Step =
  | Extract<EventBody, { type: (typeof RELAYED)[number] }>
  | ({ type: "start" } & TurnStart)
  | ({ type: "ready" } & TurnReady)
  | ({ type: "tool.call" } & ShownCall)
  | ({ type: "approval"; call: ShownCall } & ApprovalRequest)
  | ({ type: "question"; key: string } & Question)
  | ({ type: "answer"; key: string } & Answer)
  | ({ type: "end" } & TurnEnd)
  /** The user has pressed Stop. */
  | { type: "stop" }
  | { type: "best" };

/** A question has its answer in `text`. Without `approved` or `text`, the turn ended first. */
export interface Answer {
  approved?: boolean;
  text?: string;
}

/** One line of a thread's log. A chat's turns follow one another; a comparison's run side by side. */
export type Entry = Step & { turn: number };

/** What is known of a thread without reading its log. */
export interface ThreadSummary {
  id: string;
  kind: "chat" | "compare";
  title: string;
  /** ISO 8601. */
  updatedAt: string;
  /** Those of a chat's last turn, or of each compared agent. */
  settings: Settings[];
  /** The vendors' conversations and the saved changes that its turns made, oldest first. */
  sessionRefs: string[];
  changes: string[];
}

export interface ThreadInfo extends ThreadSummary {
  running: boolean;
  /** Whether an approval or a question waits for the user. */
  waiting: boolean;
}

export interface LogPage {
  entries: Entry[];
  /** Whether to ask again: a turn is running, or entries are left. */
  more: boolean;
}

export const CHANGE_ACTIONS = ["apply", "revert", "discard"] as const;
export type ChangeAction = (typeof CHANGE_ACTIONS)[number];

export interface ChangesInfo extends Pick<SavedChanges, "state" | "title" | "savedAt"> {
  id: string;
  /** How many other pending changes an apply applies too, and how many an apply or a discard discards. */
  alsoApplies: number;
  alsoDiscards: number;
  /** Why they can be neither applied nor undone here. */
  locked?: string;
}

export interface TurnCode {
  commandLine: string;
  program: string;
}

export interface Problem {
  error: { code: string; message: string };
}
