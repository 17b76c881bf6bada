import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { Run } from "../../index.ts";
import { warningsFor } from "./call.ts";
import { answerOf, finishOf } from "./outcome.ts";

type Part = LanguageModelV3StreamPart;

/** Groups pieces of text and reasoning into the blocks that the AI SDK expects. */
class Blocks {
  hasText = false;
  #open: { kind: "text" | "reasoning"; id: string } | undefined;
  #count = 0;

  *add(kind: "text" | "reasoning", text: string): Generator<Part> {
    if (text === "") return;
    if (this.#open?.kind !== kind) {
      yield* this.end();
      this.#open = { kind, id: String(this.#count++) };
      yield { type: `${kind}-start`, id: this.#open.id };
    }
    this.hasText ||= kind === "text";
    yield { type: `${kind}-delta`, id: this.#open.id, delta: text };
  }

  /** The AI SDK cannot take text back, so a withdrawn block is marked as it ends. */
  *end(isWithdrawn = false): Generator<Part> {
    const mark = isWithdrawn && { providerMetadata: { reins: { withdrawn: true } } };
    if (this.#open) yield { type: `${this.#open.kind}-end`, id: this.#open.id, ...mark };
    this.#open = undefined;
  }
}

async function* partsOf(run: Run, call: LanguageModelV3CallOptions): AsyncGenerator<Part> {
  yield { type: "stream-start", warnings: warningsFor(call) };
  // A typed answer is held back until it is valid: the agent may wrap it in prose, or be asked again.
  const isLive = call.responseFormat?.type !== "json";
  const blocks = new Blocks();
  let gap = "";
  for await (const event of run.events) {
    if (call.includeRawChunks) yield { type: "raw", rawValue: event };
    if (event.type === "session.started" && event.model) yield { type: "response-metadata", modelId: event.model };
    if (event.type === "reasoning") yield* blocks.add("reasoning", event.text);
    if (event.type === "message" && isLive) {
      yield* blocks.add("text", gap + event.text);
      gap = "";
    }
    const isWithdrawn = event.type === "message.withdrawn";
    if (isWithdrawn || event.type === "tool.call" || (event.type === "notice" && event.fallback)) {
      yield* blocks.end(isWithdrawn);
      // `textStream` joins blocks with nothing between them.
      if (blocks.hasText) gap = "\n\n";
    }
  }
  const result = await run.done();
  try {
    const answer = answerOf(result, call);
    if (!blocks.hasText) yield* blocks.add("text", answer);
  } catch (error) {
    // The part reaches `onError`. The throw keeps a reader of `textStream` from taking half an answer for the whole.
    if (!call.abortSignal?.aborted) yield { type: "error", error };
    throw error;
  }
  yield* blocks.end();
  yield { type: "finish", ...finishOf(result) };
}

/** A run's events as AI SDK stream parts. Cancelling the stream cancels the run. */
export function streamOf(run: Run, call: LanguageModelV3CallOptions): ReadableStream<Part> {
  const parts = partsOf(run, call);
  return new ReadableStream<Part>(
    {
      async pull(controller) {
        const next = await parts.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: () => run.cancel(),
    },
    // A stream that fails drops what it has queued.
    { highWaterMark: 0 },
  );
}
