import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { Reins } from "../../api.ts";
import type { AgentEvent, Result } from "../../types.ts";
import { inOnePiece } from "../../util/text.ts";
import { keepChanges } from "../cli/changes.ts";
import { CallError, describeError } from "../server/errors.ts";
import type { Policy } from "../server/policy.ts";
import { showCall } from "./calls.ts";
import type { ThreadLog } from "./log.ts";
import {
  type Answer,
  type Entry,
  type LogPage,
  RELAYED,
  type Step,
  type ThreadInfo,
  type TurnEnd,
  type TurnStart,
} from "./protocol.ts";
import { withoutScript } from "./turns.ts";

const PAGE_ENTRIES = 5000;

export interface Backend {
  reins: Reins;
  policy: Policy;
  scripted: boolean;
}

/** What a turn's work needs from its thread. */
export interface TurnHooks {
  signal: AbortSignal;
  onEvent: (event: AgentEvent) => void;
}

type Asking = Extract<Step, { type: "approval" | "question" }>;
type WithoutKey<Each> = Each extends unknown ? Omit<Each, "key"> : never;

/** A chat or a comparison. It runs on the server, so that any page can read it from the start. */
export class Thread {
  readonly log: ThreadLog;
  protected readonly backend: Backend;
  readonly #running = new Map<number, AbortController>();
  readonly #asked = new Map<string, { turn: number; locked?: string; settle(answer: Answer): void }>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #draft: Extract<Entry, { delta: boolean }> | undefined;

  constructor(backend: Backend, log: ThreadLog) {
    this.backend = backend;
    this.log = log;
  }

  get isRunning(): boolean {
    return this.#running.size > 0;
  }

  info(): ThreadInfo {
    return { ...this.log.summary, running: this.isRunning, waiting: this.#asked.size > 0 };
  }

  /** The entries from `from` on. While a turn runs, it waits for one or for `signal`. */
  async read(from: number, signal: AbortSignal): Promise<LogPage> {
    if (from >= this.log.entries.length && this.isRunning)
      await once(this.#changes, "change", { signal }).catch(() => {});
    const entries = this.log.entries.slice(from, from + PAGE_ENTRIES);
    return { entries, more: this.isRunning || from + entries.length < this.log.entries.length };
  }

  answer(key: string, answer: Answer): void {
    const asked = this.#asked.get(key);
    if (!asked) throw new CallError("invalid_params", "That no longer waits for an answer.");
    if (answer.approved && asked.locked) throw new CallError("policy_denied", asked.locked);
    this.#asked.delete(key);
    this.add({ type: "answer", key, ...answer }, asked.turn);
    asked.settle(answer);
  }

  /** Resolves once its turns have ended. */
  async stop(): Promise<void> {
    for (const key of this.#asked.keys()) this.answer(key, { approved: false });
    for (const [turn, stopper] of this.#running) {
      this.add({ type: "stop" }, turn);
      stopper.abort();
    }
    while (this.isRunning) await once(this.#changes, "change");
  }

  /** Gives up the vendor's process, if it holds one. */
  release(): void {}

  /** Deltas that come in one go become one entry, since each entry is stored and sent. */
  protected add(step: Step, turn: number): void {
    const draft = this.#draft;
    const isDelta = (step.type === "message" || step.type === "reasoning") && step.delta;
    if (isDelta && draft?.type === step.type && draft.turn === turn) {
      draft.text += step.text;
      return;
    }
    this.#logDraft();
    if (isDelta) {
      this.#draft = { ...step, turn };
      queueMicrotask(() => this.#logDraft());
    } else this.#logStep(step, turn);
  }

  #logDraft(): void {
    const draft = this.#draft;
    this.#draft = undefined;
    if (draft) this.#logStep({ ...draft, text: inOnePiece(draft.text) }, draft.turn);
  }

  #logStep(step: Step, turn: number): void {
    this.log.add(step, turn);
    this.#changes.emit("change");
  }

  /** Logs a turn from start to end. `onEnd` is called in the same tick as the end is logged. Never rejects. */
  protected async runTurn(
    turn: number,
    start: TurnStart,
    work: (hooks: TurnHooks) => Promise<Result>,
    onEnd?: (end: TurnEnd, result?: Result) => void,
  ): Promise<void> {
    const stopper = new AbortController();
    this.#running.set(turn, stopper);
    this.add({ type: "start", ...start, startedAt: Date.now() }, turn);
    let readyAt: number | undefined;
    const onEvent = ({ raw: _, at, ...event }: AgentEvent): void => {
      if (event.type === "session.started") {
        readyAt = at;
        this.add({ ...event, type: "ready", at }, turn);
      } else if (event.type === "tool.call")
        this.add({ type: "tool.call", ...showCall(event, this.backend.policy.root) }, turn);
      else if ((RELAYED as readonly string[]).includes(event.type)) this.add(event as Step, turn);
    };
    let [result, end]: [Result?, TurnEnd?] = [];
    try {
      result = await work({ signal: stopper.signal, onEvent });
      const { status, error, usage, durationMs, model, check } = result;
      const workMs = readyAt && Math.min(Date.now() - readyAt, durationMs);
      const changes = (await keepChanges(result, withoutScript(start.prompt))) ? result.changes?.id : undefined;
      end = { status, error, usage, durationMs, workMs, model, check, changes };
    } catch (thrown) {
      const { code, error } = describeError(thrown);
      end = { status: "refused", error: { kind: code, message: error } };
    }
    for (const [key, asked] of this.#asked) if (asked.turn === turn) this.answer(key, {});
    this.#running.delete(turn);
    this.add({ type: "end", ...end }, turn);
    onEnd?.(end, result);
  }

  /** Puts an approval or a question to the user, for the turn that is running. */
  protected ask(step: WithoutKey<Asking>): Promise<Answer> {
    const [turn] = [...this.#running].find(([, { signal }]) => !signal.aborted) ?? [];
    if (turn === undefined) return Promise.resolve({});
    const key = randomUUID();
    return new Promise((settle) => {
      this.#asked.set(key, { turn, locked: step.type === "approval" ? step.locked : undefined, settle });
      this.add({ ...step, key }, turn);
    });
  }
}
