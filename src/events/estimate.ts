import type { Usage } from "../types.ts";

/** What a turn has used. */
export interface Spending {
  reported: Usage;
  /** An estimate of the tokens that the vendor has not reported. */
  unreported: Usage;
  model?: string;
}

const CHARACTERS_PER_TOKEN = 4;

/** Guesses the tokens that a vendor has used and not yet reported, so that a budget holds while a turn runs. */
export class UsageEstimate {
  /** The conversation's size in tokens, all of which goes into each request. */
  #context: number;
  #input = 0;
  #output = 0;
  #latest = 0;
  /** What the model's current request was counted as; undefined until it has been. */
  #request: number | undefined;

  constructor(prompt: string) {
    this.#context = prompt.length / CHARACTERS_PER_TOKEN;
  }

  get usage(): Usage {
    return { inputTokens: Math.ceil(this.#input), outputTokens: Math.ceil(this.#output) };
  }

  /** The same without the latest request, which is paid for already and whose true size may yet be told. */
  get usageOfEarlierRequests(): Usage {
    return { ...this.usage, inputTokens: Math.ceil(Math.max(0, this.#input - this.#latest)) };
  }

  modelWrote(characters: number): void {
    if (this.#request === undefined) this.#countRequest(this.#context);
    this.#output += characters / CHARACTERS_PER_TOKEN;
    this.#context += characters / CHARACTERS_PER_TOKEN;
  }

  /** A further request follows a tool's result. */
  toolAnswered(characters: number): void {
    this.#context += characters / CHARACTERS_PER_TOKEN;
    this.#request = undefined;
  }

  /** The vendor knows better: Reins does not see its system prompt and tools. */
  contextIs(tokens: number): void {
    this.#context = tokens;
    if (this.#request) this.#countRequest(tokens);
  }

  /** The vendor's own figures have caught up. */
  reported({ inputTokens, outputTokens }: Usage): void {
    if (outputTokens) this.#output = 0;
    if (!inputTokens) return;
    this.#input = 0;
    // Figures that come ahead of a reply cover its request.
    if (!outputTokens || this.#request) this.#request = 0;
  }

  #countRequest(tokens: number): void {
    this.#input = Math.max(0, this.#input - (this.#request ?? 0)) + tokens;
    this.#request = tokens;
    this.#latest = tokens;
  }
}
