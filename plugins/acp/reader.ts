import type {
  ContentBlock,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { compileMatch, isRecord, type Turn } from "../../src/plugin.ts";
import type { Listener } from "./peer.ts";
import { CANCELLED, choose, refusal } from "./permissions.ts";
import type { PluginSettings } from "./settings.ts";
import { ToolCalls } from "./tool-calls.ts";
import type { Incoming } from "./wire.ts";

type Matcher = (value: unknown) => boolean;

const textOf = (content: ContentBlock | undefined): string => (content?.type === "text" ? content.text : "");
const textTest = (pattern: string | undefined): Matcher => compileMatch(pattern ? { $match: pattern } : []);

/** Reports what the agent sends during one turn, and answers its permission requests. */
export class Reader implements Listener {
  readonly calls: ToolCalls;
  /** Whether the last thing that happened was a refused call. */
  endsOnRefusal = false;
  /** What the caller has said in denying calls, and the model has not been told. */
  readonly reasons: string[] = [];
  /** An error that the agent sent as text, if nothing came after it. */
  failure: string | undefined;
  /** The notice of a retry that has not yet led to a whole reply. */
  retrying: string | undefined;
  #hasSpokenSinceRetry = false;
  readonly #turn: Turn;
  readonly #is: Record<"ignored" | "notice" | "error" | "retry" | "question" | "allowed", Matcher>;

  constructor(turn: Turn, settings: PluginSettings, allow: unknown) {
    this.#turn = turn;
    this.calls = new ToolCalls(turn, settings);
    this.#is = {
      ignored: compileMatch(settings.ignore ?? []),
      notice: textTest(settings.noticeText),
      error: textTest(settings.errorText),
      retry: textTest(settings.retryText),
      question: compileMatch(settings.questions ?? []),
      allowed: compileMatch(allow ?? []),
    };
  }

  hear(message: Incoming, line?: string): void {
    // The spec's rules go first: of two reports of one tool call or result, the first counts.
    this.#turn.record(message, line);
    const { update } = message.params;
    if (message.method === "session/update" && isRecord(update) && !this.#is.ignored(message))
      this.#update(update as SessionUpdate, message);
  }

  stray(message: string): void {
    this.#turn.report({ type: "notice", message });
  }

  async decide(request: Incoming): Promise<RequestPermissionResponse> {
    const turn = this.#turn;
    const { toolCall } = request.params;
    if (turn.signal.aborted || !isRecord(toolCall) || this.#is.question(toolCall)) return CANCELLED;
    const { call, fields } = this.calls.asked(toolCall as ToolCallUpdate, request);
    const consent = choose(request, "allow_once");
    const isApproved = consent && (this.#is.allowed({ ...fields, name: call.name }) || (await turn.approve(call)));
    if (turn.signal.aborted) return CANCELLED;
    if (isApproved) return consent;
    const output = "Denied: the agent offered no way to allow this call just once.";
    if (!consent) turn.report({ type: "tool.result", id: call.id, output, denied: true }, request);
    this.reasons.push(...[turn.reasonFor(call.id) ?? []].flat());
    this.calls.finish(call.id);
    this.endsOnRefusal = true;
    return refusal(request);
  }

  #update(update: SessionUpdate, raw: Incoming): void {
    const { report } = this.#turn;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        this.#say(textOf(update.content), update.messageId ?? undefined, raw);
        break;
      case "agent_thought_chunk":
        this.#think(textOf(update.content), raw);
        break;
      case "tool_call":
      case "tool_call_update":
        this.retrying = undefined;
        if (this.calls.update(update, raw) && update.status !== "failed") this.#goesOn();
        break;
      case "plan":
        report({ type: "plan", steps: update.entries }, raw);
        break;
      case "usage_update":
        if (this.#hasSpokenSinceRetry) this.retrying = undefined;
        report({ type: "usage", contextTokens: update.used }, raw);
        // A cost of 0 is what agents send for a model with no price.
        if (update.cost?.currency === "USD" && update.cost.amount > 0)
          report({ type: "usage", costUsd: update.cost.amount, total: "conversation" }, raw);
        break;
      case "notice": {
        const message = [update.title, update.description].filter(Boolean).join(": ");
        report({ type: update.severity === "error" ? "error" : "notice", message }, raw);
        break;
      }
    }
  }

  #think(text: string, raw: Incoming): void {
    const { report } = this.#turn;
    if (!this.#is.retry(text)) {
      report({ type: "reasoning", text, delta: true }, raw);
      return;
    }
    this.retrying = text;
    this.#hasSpokenSinceRetry = false;
    report({ type: "error", message: text }, raw);
    report({ type: "finish", reason: "discarded" }, raw);
  }

  #say(text: string, id: string | undefined, raw: Incoming): void {
    if (!text) return;
    const isError = this.#is.error(text);
    if (isError) this.failure = text.trim();
    if (isError || this.#is.notice(text)) {
      // As an error that is not fatal: Reins shows a notice, and stops retries that are in vain.
      this.#turn.report({ type: "error", message: text.trim() }, raw);
      return;
    }
    if (this.calls.hasSubagent) return;
    this.calls.flush();
    this.#goesOn();
    this.#hasSpokenSinceRetry = true;
    this.#turn.report({ type: "message", text, delta: true, id }, raw);
  }

  #goesOn(): void {
    this.endsOnRefusal = false;
    this.failure = undefined;
  }
}
