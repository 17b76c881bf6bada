import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { AgentEvent, Result, ToolCall } from "../../types.ts";
import { keepChanges } from "../cli/changes.ts";
import { CallError, describeError } from "../server/errors.ts";
import type { Entry, LogPage, Settings, Step, ThreadInfo, TurnEnd, TurnStart } from "./protocol.ts";

const PAGE_ENTRIES = 5000;
const TITLE_LENGTH = 120;

/** What a turn's work needs from its thread. */
export interface TurnHooks {
  signal: AbortSignal;
  onEvent: (event: AgentEvent) => void;
}

/** A chat or a comparison: all that happened in it, kept on the server so that any page can read it from the start. */
export class OpenChat {
  readonly id: string = randomUUID();
  readonly #kind: ThreadInfo["kind"];
  readonly #entries: Entry[] = [];
  readonly #starts: TurnStart[] = [];
  readonly #running = new Set<AbortController>();
  readonly #questions = new Map<string, { turn: number; locked?: string; settle(approved: boolean): void }>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(kind: ThreadInfo["kind"]) {
    this.#kind = kind;
  }

  get isRunning(): boolean {
    return this.#running.size > 0;
  }

  info(): ThreadInfo {
    const settings: Settings[] = this.#starts.slice(this.#kind === "chat" ? -1 : 0).map((start) => start.settings);
    const title = this.#starts.find(({ prompt }) => prompt)?.prompt.slice(0, TITLE_LENGTH) ?? "Untitled";
    return { id: this.id, kind: this.#kind, title, settings, running: this.isRunning };
  }

  /** Adds a step to a turn: by default the newest, which a `start` opens. */
  add(step: Step, turn?: number): void {
    if (step.type === "start") this.#starts.push(step);
    this.#entries.push({ ...step, turn: turn ?? this.#starts.length - 1 });
    this.#changes.emit("change");
  }

  /** The entries from `from` on. While a turn runs, it waits for one or for `signal`. */
  async read(from: number, signal: AbortSignal): Promise<LogPage> {
    if (from >= this.#entries.length && this.isRunning) await once(this.#changes, "change", { signal }).catch(() => {});
    const entries = this.#entries.slice(from, from + PAGE_ENTRIES);
    return { entries, more: this.isRunning || from + entries.length < this.#entries.length };
  }

  /** Logs a turn from start to end. Never rejects. */
  async runTurn(start: TurnStart, work: (hooks: TurnHooks) => Promise<Result>): Promise<void> {
    const turn = this.#starts.length;
    const stopper = new AbortController();
    this.#running.add(stopper);
    this.add({ type: "start", ...start, startedAt: Date.now() });
    const onEvent = ({ raw: _, at: __, ...event }: AgentEvent): void => {
      if (isStep(event)) this.add(event, turn);
    };
    const end = await work({ signal: stopper.signal, onEvent }).then(
      async (result): Promise<TurnEnd> => {
        await keepChanges(result, start.prompt);
        const { status, error, usage, durationMs } = result;
        return { status, error, usage, durationMs };
      },
      (thrown): TurnEnd => {
        const { code, error } = describeError(thrown);
        return { status: "refused", error: { kind: code, message: error } };
      },
    );
    this.#denyAll();
    this.#running.delete(stopper);
    this.add({ type: "end", ...end }, turn);
  }

  /** Puts a call to the user. With `locked`, the reason why not, it can only be denied. */
  ask(call: ToolCall, locked?: string): Promise<boolean> {
    if (![...this.#running].some(({ signal }) => !signal.aborted)) return Promise.resolve(false);
    const key = randomUUID();
    return new Promise((settle) => {
      this.#questions.set(key, { turn: this.#starts.length - 1, locked, settle });
      this.add({ type: "question", key, call, locked });
    });
  }

  answer(key: string, approved: boolean): void {
    const question = this.#questions.get(key);
    if (!question) throw new CallError("invalid_params", "That call no longer waits for an answer.");
    if (approved && question.locked) throw new CallError("policy_denied", question.locked);
    this.#questions.delete(key);
    this.add({ type: "answer", key, approved }, question.turn);
    question.settle(approved);
  }

  stop(): void {
    for (const stopper of this.#running) stopper.abort();
    this.#denyAll();
  }

  #denyAll(): void {
    for (const key of this.#questions.keys()) this.answer(key, false);
  }
}

const isStep = (event: { type: string }): event is Step =>
  ["message", "message.withdrawn", "reasoning", "tool.call", "tool.result", "notice"].includes(event.type);
