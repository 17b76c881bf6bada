export type Fields = Record<string, unknown>;

/** A value, or several of which the first that the agent offers is taken. */
export type Choice = string | boolean | string[];

/** A spec's `turn` map. */
export interface TurnSettings {
  mode?: Choice;
  model?: Choice;
  effort?: Choice;
  config?: Record<string, Choice>;
  params?: Fields;
}

/** A spec's `session` map. */
export interface SessionSettings extends TurnSettings {
  allow?: unknown;
  ready?: { method: string; answer: unknown };
}

/** A spec's `plugin` map. */
export interface PluginSettings {
  initialize?: Fields;
  authenticate?: string;
  answers?: Fields;
  ignore?: unknown;
  noticeText?: string;
  errorText?: string;
  retryText?: string;
  questions?: unknown;
  tool?: Fields;
  late?: unknown;
  subagents?: unknown;
  usage?: "turn" | "opened" | "conversation" | false;
  steer?: string;
  unknownSession?: unknown;
}

const TURN_KEYS = ["mode", "model", "effort", "config", "params"];
/** The schema leaves these maps open, and a misspelt `mode` would silently drop a posture. */
export const ACP_KEYS: Record<"turn" | "session" | "plugin", string[]> = {
  turn: TURN_KEYS,
  session: [...TURN_KEYS, "allow", "ready"],
  plugin: [
    ...["initialize", "authenticate", "answers", "ignore", "noticeText", "errorText", "retryText", "questions"],
    ...["tool", "late", "subagents", "usage", "steer", "unknownSession"],
  ],
};
