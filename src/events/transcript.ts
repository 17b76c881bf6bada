import { textOf } from "../rules/expressions.ts";
import type { Emitted } from "../rules/rules.ts";
import type { AgentSpec, Rule } from "../spec/schema.gen.ts";
import type { FinishReason } from "../transport.ts";
import type { Denial, ErrorKind, EventBody, RunError, ToolCall } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { ignore, isoTime } from "../util/timing.ts";
import { Answer } from "./answer.ts";
import { UsageEstimate } from "./estimate.ts";
import { classify, loginError } from "./failures.ts";
import type { Redactor } from "./secrets.ts";
import { planOf, toolFields } from "./tool-input.ts";
import { toToolCall, toToolResult } from "./tools.ts";
import { UsageCounter } from "./usage.ts";

export interface TranscriptListener {
  event(event: EventBody): void;
  /** The vendor reported an error and goes on, as when it retries. */
  trouble(error: RunError): void;
  /** A reply ended, whole or not. */
  finish(): void;
  /** The vendor's end-of-turn record came. */
  end(): void;
}

export interface TranscriptSetting {
  spec: AgentSpec;
  cwd: string;
  prompt: string;
  redactor: Redactor;
  /** Whether a call is one that the bridge tells of itself. */
  isRelayed?(call: ToolCall): boolean;
}

export interface ReportedError extends RunError {
  /** Whether it ended the turn. */
  isFatal: boolean;
  /** Whether its kind comes from a typed field or an HTTP status, and not from prose. */
  isTyped: boolean;
}

type TextType = "message" | "reasoning";

const MOST_ERRORS = 100;

/** Turns what the rules emit during one turn into events, and keeps what the Result needs. */
export class Transcript {
  sessionRef: string | undefined;
  model: string | undefined;
  end: Rule["end"];
  output: unknown;
  /** Errors since the model last said or did anything. */
  errors: ReportedError[] = [];
  /** An error that would have ended the turn, had the vendor not gone on. */
  overcome: RunError | undefined;
  /** Counts what the model said and did. */
  progress = 0;
  readonly answer: Answer;
  readonly counter = new UsageCounter(undefined);
  readonly estimate: UsageEstimate;
  readonly calls = new Map<string, ToolCall>();
  readonly denials = new Map<string, Denial>();
  readonly #answered = new Set<string>();
  readonly #setting: TranscriptSetting;
  /** The vendor's word of its calls to the bridge, and how many more the bridge has served than the vendor has ended. */
  readonly #relayed = new Map<string, ToolCall>();
  #served = 0;
  #plan = "";
  readonly #listener: TranscriptListener;
  readonly #reasoning: Answer;
  readonly #mask: (piece?: string) => string;
  /** The record that is being taken. */
  #raw: unknown;
  #streaming: TextType | undefined;
  /** The vendor's own final text, which counts unless the model goes on. */
  #finalText = "";
  #hasStarted = false;
  #isClosed = false;
  #keepsDraft = false;
  #endRecord: unknown;
  /** Whether the vendor started again after its result, as it does for a background subagent. */
  #hasRestarted = false;

  constructor(setting: TranscriptSetting, listener: TranscriptListener) {
    const { prompt, redactor } = setting;
    this.#setting = setting;
    this.#listener = listener;
    this.#mask = redactor.stream();
    this.estimate = new UsageEstimate(prompt);
    this.answer = new Answer({
      add: (text, delta) => this.#add("message", text, delta),
      withdraw: (text) => this.#emit({ type: "message.withdrawn", text: redactor.redact(text) }),
    });
    this.#reasoning = new Answer({ add: (text, delta) => this.#add("reasoning", text, delta), withdraw: ignore });
  }

  /** Whether the vendor has ended its turn and has nothing under way. */
  get isFinished(): boolean {
    if (!this.end || this.#hasRestarted) return false;
    return ![...this.calls.values()].some(({ id, parentId }) => parentId && !this.#answered.has(id));
  }

  /** Whether stopping the turn now would lose anything. */
  get hasWork(): boolean {
    return this.calls.size > 0 || this.answer.text !== "";
  }

  readonly take = (emitted: Emitted, raw: unknown): void => {
    if (this.#isClosed) return;
    const { type } = emitted;
    this.#raw = raw;
    if (type === "message" || type === "reasoning") this.#say(type, emitted);
    else if (type === "finish") this.#finish(emitted);
    else if (type === "answer") this.#conclude(emitted);
    else if (type === "session.started") this.#start(emitted);
    else if (type === "tool.call") this.#call(emitted);
    else if (type === "tool.result") this.#result(emitted);
    else if (type === "plan") this.#replan(emitted.steps);
    else if (type === "notice") this.#notice(textOf(emitted.message));
    else if (type === "error") this.#fail(emitted);
    else if (type === "usage") this.#count(emitted);
    else if (type === "end") this.#end(emitted.status as Rule["end"]);
  };

  /** Takes what the bridge tells. Its calls come by another way than the text, so they have no say in that. */
  takeServed(event: EventBody): void {
    this.#raw = undefined;
    if (event.type === "tool.call" && !this.#isClosed) {
      const { type: _, ...call } = event;
      this.#served++;
      this.calls.set(call.id, call);
      this.#emit(event);
    } else this.take(event as Emitted, undefined);
  }

  /** A vendor that is interrupted throws its reply away, but what has arrived is the caller's. */
  keepDraft(): void {
    this.#keepsDraft = true;
  }

  /** Nothing that comes later belongs to this turn. */
  close(): void {
    if (this.#finalText) this.answer.final(this.#finalText);
    this.#flush();
    this.#isClosed = true;
  }

  /** Gives out text that was held back in case a secret began in it. */
  #flush(): void {
    const [type, text] = [this.#streaming, this.#mask()];
    this.#streaming = undefined;
    if (type && text) this.#listener.event({ type, text, delta: true });
  }

  #emit(event: EventBody): void {
    if (this.#streaming && event.type !== "usage" && event.type !== "notice") this.#flush();
    event.raw = this.#raw;
    this.#listener.event(event);
  }

  #advance(): void {
    this.progress++;
    if (this.#hasRestarted) this.end = undefined;
    if (this.errors.length === 0 || this.end === "aborted") return;
    this.overcome = this.errors.findLast(({ isFatal }) => isFatal) ?? this.overcome;
    this.errors = [];
  }

  #say(type: TextType, { text, delta, id }: Emitted): void {
    const said = textOf(text);
    if (!said) return;
    this.#advance();
    if (type === "message") this.#finalText = "";
    const target = type === "message" ? this.answer : this.#reasoning;
    const messageId = id === undefined ? undefined : textOf(id);
    if (delta) target.delta(said, messageId);
    else target.whole(said, messageId);
  }

  #add(type: TextType, said: string, delta: boolean): void {
    this.estimate.modelWrote(said.length);
    if (!delta) {
      this.#emit({ type, text: said, delta });
      return;
    }
    if (this.#streaming !== type) this.#flush();
    this.#streaming = type;
    const text = this.#mask(said);
    // Text that was held back or masked may be a piece of a secret, and the record holds it too.
    if (text) this.#listener.event({ type, text, delta, raw: text === said ? this.#raw : undefined });
  }

  #finish({ reason, id }: Emitted): void {
    if (typeof reason !== "string" || (reason === "discarded" && this.#keepsDraft)) return;
    this.answer.finished(reason as FinishReason, textOf(id) || undefined);
    if (reason === "discarded") this.#reasoning.finished(reason);
    this.#listener.finish();
  }

  #conclude({ text, output }: Emitted): void {
    const said = textOf(text);
    if (said && !this.answer.text) this.#say("message", { type: "message", text: said });
    this.#finalText = said || this.#finalText;
    this.output = output ?? this.output;
  }

  #start(emitted: Emitted): void {
    this.sessionRef ??= textOf(emitted.sessionRef) || undefined;
    this.model ??= textOf(emitted.model) || undefined;
    if (this.#hasStarted && this.end === "completed" && this.#raw !== this.#endRecord) this.#hasRestarted = true;
    if (this.#hasStarted) return;
    this.#hasStarted = true;
    this.#emit({ type: "session.started", ...withoutUndefined({ sessionRef: this.sessionRef, model: this.model }) });
  }

  #end(status: Rule["end"]): void {
    if (this.end !== "aborted") this.end = status;
    this.#endRecord = this.#raw;
    this.#hasRestarted = false;
    this.#listener.end();
  }

  #call(emitted: Emitted): void {
    const call = toToolCall(this.#setting.spec, emitted, `call-${this.calls.size + 1}`, this.#setting.cwd);
    if (this.calls.has(call.id) || this.#relayed.has(call.id)) return;
    this.#advance();
    this.estimate.modelWrote(JSON.stringify(call.input).length);
    if (!call.parentId) for (const text of [this.answer, this.#reasoning]) text.toolCalled();
    if (this.#setting.isRelayed?.(call)) this.#relayed.set(call.id, call);
    else this.#announce(call);
  }

  #announce(call: ToolCall): void {
    this.calls.set(call.id, call);
    this.#emit({ type: "tool.call", ...call });
    if (call.kind === "other" && !call.parentId) this.#replan(toolFields(this.#setting.spec).plan(call.input));
  }

  #replan(items: unknown): void {
    const steps = planOf(items);
    if (!steps || JSON.stringify(steps) === this.#plan) return;
    this.#plan = JSON.stringify(steps);
    this.#emit({ type: "plan", steps });
  }

  #result(emitted: Emitted): void {
    const result = toToolResult(this.#setting.spec, emitted, `call-${this.calls.size}`);
    const { id, denied, output } = result;
    const relayed = this.#relayed.get(id);
    if (relayed && !this.calls.has(id)) {
      if (this.#answered.has(id)) return;
      // One that never reached the bridge must not go untold: the vendor has failed it, or it only bore such a name.
      if (this.#served === 0) this.#announce(relayed);
      else {
        this.#served--;
        this.#answered.add(id);
        return;
      }
    }
    if (denied && !this.denials.has(id)) {
      const { name = textOf(emitted.name), input = emitted.input } = this.calls.get(id) ?? {};
      this.denials.set(id, { id, name, input, message: output });
    }
    if (this.#answered.has(id)) return;
    this.#answered.add(id);
    this.estimate.toolAnswered(output.length);
    this.#emit({ type: "tool.result", ...result });
  }

  #count(emitted: Emitted): void {
    if (typeof emitted.contextTokens === "number") this.estimate.contextIs(emitted.contextTokens);
    const added = this.counter.count(emitted);
    if (!added) return;
    this.estimate.reported(added);
    this.#emit({ type: "usage", ...added });
  }

  #notice(message: string): void {
    this.#emit({ type: "notice", message });
    const error = this.progress === 0 && loginError(this.#setting.spec, message.slice(0, 1000));
    if (error) this.#listener.trouble(error);
  }

  #fail(emitted: Emitted): void {
    // What a vendor says after it has aborted is an after-effect, not the cause.
    if (this.end === "aborted") return;
    const message = textOf(emitted.message) || JSON.stringify(emitted.message ?? this.#raw ?? "");
    const status = Number(emitted.status) || undefined;
    const known = classify(this.#setting.spec, message, status);
    const kind = (emitted.kind as ErrorKind | undefined) ?? known?.kind ?? "unknown";
    const error = withoutUndefined({ kind, message, retryAt: isoTime(emitted.retryAt) ?? known?.retryAt });
    const isFatal = Boolean(emitted.fatal);
    if (this.errors.push({ ...error, isFatal, isTyped: Boolean(emitted.kind || status) }) > MOST_ERRORS)
      this.errors.shift();
    if (isFatal) return;
    this.#emit({ type: "notice", message, ...(kind !== "unknown" && { trouble: kind }) });
    this.#listener.trouble(error);
  }
}
