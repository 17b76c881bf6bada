import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { CanUseTool, Query, SDKMessage, SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";
import {
  type Conversation,
  type ConversationRequest,
  type Host,
  ignore,
  onAbort,
  type Turn,
  type VendorProcess,
} from "../../src/plugin.ts";
import { argumentsFor, asSpawnedProcess } from "./process.ts";
import type { StartQuery } from "./sdk.ts";

/** The fields of a result that the SDK's types leave out or spread over several shapes. */
interface TurnResult {
  user_message_uuids?: string[];
  model_usage_since_last_result?: Record<string, unknown>;
}

interface Running {
  turn: Turn;
  /** The ids of the prompt and its steering that no result has answered yet. */
  unanswered: Set<string>;
  /** The usage of each model in each result so far. */
  spent: unknown[];
  result?: unknown;
  finish(): void;
}

class SdkConversation implements Conversation {
  readonly ready: Promise<unknown>;
  readonly #input = new PassThrough({ objectMode: true });
  readonly #query: Query;
  readonly #ended: Promise<void>;
  #vendor: VendorProcess | undefined;
  #running: Running | undefined;

  constructor(query: StartQuery, host: Host, request: ConversationRequest) {
    const { launch, spawn } = host;
    this.#query = query({
      prompt: this.#input,
      options: {
        cwd: launch.cwd,
        pathToClaudeCodeExecutable: launch.command,
        // The SDK's default is an empty system prompt.
        systemPrompt: { type: "preset", preset: "claude_code" },
        canUseTool: request.approvals ? this.#canUseTool : undefined,
        // The SDK's own arguments and environment are set aside: the spec's hold the posture.
        spawnClaudeCodeProcess: () => {
          this.#vendor = spawn({ args: argumentsFor(host, request) });
          return asSpawnedProcess(this.#vendor);
        },
      },
    });
    this.#ended = this.#read();
    this.ready = Promise.race([this.#query.initializationResult(), this.#ended]);
  }

  async turn(turn: Turn): Promise<void> {
    const finished = new Promise<void>((finish) => {
      this.#running = { turn, unanswered: new Set(), spent: [], finish };
    });
    this.#send(turn.stdin as SDKUserMessage);
    const stopListening = onAbort(turn.signal, () => void this.#interrupt());
    try {
      await Promise.race([finished, this.#ended]);
    } finally {
      stopListening();
      this.#running = undefined;
    }
  }

  async steer(text: string): Promise<void> {
    if (!this.#running) throw new Error("The turn is over.");
    this.#send({ ...(this.#running.turn.stdin as SDKUserMessage), message: { role: "user", content: text } });
  }

  async close(): Promise<void> {
    // At the end of its input Claude Code finishes its history file and exits.
    this.#input.end();
    await this.#vendor?.exited;
  }

  #send(message: SDKUserMessage): void {
    const uuid = randomUUID();
    this.#running?.unanswered.add(uuid);
    this.#input.write({ ...message, uuid });
  }

  async #interrupt(): Promise<void> {
    const running = this.#running;
    // The SDK writes a request at once and a message a moment later, so the interrupt would overtake it.
    await setImmediate();
    if (this.#running !== running) return;
    // The SDK's types omit the option, without which queued steering would start a turn of its own.
    const interrupt = this.#query.interrupt as (options: object) => ReturnType<Query["interrupt"]>;
    // Where this fails, Reins ends the process.
    const answer = await interrupt.call(this.#query, { cancelQueued: true }).catch(ignore);
    for (const uuid of answer?.cancelled ?? []) running?.unanswered.delete(uuid);
    if (running?.unanswered.size === 0) this.#finish(running);
  }

  async #read(): Promise<void> {
    for await (const message of this.#query) this.#take(message);
  }

  #take(message: SDKMessage): void {
    const running = this.#running;
    if (!running) return;
    const { turn, unanswered, spent } = running;
    if (message.type !== "result") {
      turn.record(message);
      return;
    }
    const result: TurnResult = message;
    for (const uuid of result.user_message_uuids ?? [...unanswered]) unanswered.delete(uuid);
    spent.push(...Object.values(result.model_usage_since_last_result ?? {}));
    running.result = spent.length > 1 ? { ...message, model_usage_since_last_result: spent } : message;
    // Steering that came too late for this result gets another, and the two make one turn.
    if (unanswered.size === 0) this.#finish(running);
  }

  #finish(running: Running): void {
    if (this.#running !== running) return;
    this.#running = undefined;
    if (running.result) running.turn.record(running.result);
    running.finish();
  }

  readonly #canUseTool: CanUseTool = async (name, input, { toolUseID: id }) =>
    (await this.#running?.turn.approve({ id, name, input }))
      ? { behavior: "allow", updatedInput: input }
      : { behavior: "deny", message: this.#running?.turn.reasonFor(id) ?? "The user denied this call." };
}

export async function openConversation(
  query: StartQuery,
  host: Host,
  request: ConversationRequest,
): Promise<Conversation> {
  const conversation = new SdkConversation(query, host, request);
  await conversation.ready;
  return conversation;
}
