import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { completionsFailure, type Failure, generateContentFailure, messagesFailure } from "./provider-errors.ts";
import type { Script } from "./script.ts";

/** One request to the scripted model, and the means to answer it. */
export interface Exchange {
  model: unknown;
  streaming: boolean;
  reply: Script;
  json(value: unknown): void;
  sse(data: unknown, event?: string): void;
}

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll("-", "")}`;

export function wholeText({ text = "pong", repeat }: Script): string {
  return repeat ? Array.from({ length: repeat }, (_, count) => text.replaceAll("#", String(count))).join("") : text;
}

/** Whether the reply lacks its closing records. */
export const breaksOff = ({ stop }: Script): boolean => stop === "early" || stop === "drop";

/** The provider's word for why a reply stopped. */
const reasonFor = ({ stop }: Script, words: { capped: string; filtered: string }): string | undefined =>
  stop === "output-limit" ? words.capped : stop === "content-filter" ? words.filtered : undefined;

async function* deltas(reply: Script): AsyncGenerator<string> {
  const { chunk = 8, delayMs } = reply;
  const characters = [...wholeText(reply)];
  for (let at = 0; at < characters.length; at += chunk) {
    if (delayMs) await sleep(delayMs, undefined, { ref: false });
    yield characters.slice(at, at + chunk).join("");
  }
}

async function messages({ model, streaming, reply, json, sse }: Exchange): Promise<void> {
  const usage = { input_tokens: 100, cache_read_input_tokens: 20, cache_creation_input_tokens: 0, output_tokens: 1 };
  const message = {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    usage,
  };
  const stop_reason = reasonFor(reply, { capped: "max_tokens", filtered: "refusal" }) ?? "end_turn";
  if (!streaming) {
    const content = [{ type: "text", text: wholeText(reply) }];
    return json({ ...message, content, stop_reason, usage: { ...usage, output_tokens: 7 } });
  }
  const send = (type: string, rest?: object): void => sse({ type, ...rest }, type);
  let index = 0;
  const block = async (start: object, type: string, field: string, pieces: AsyncIterable<string> | string[]) => {
    send("content_block_start", { index, content_block: start });
    for await (const piece of pieces) send("content_block_delta", { index, delta: { type, [field]: piece } });
    if (!breaksOff(reply) || field !== "text") send("content_block_stop", { index: index++ });
  };
  send("message_start", { message });
  const { reasoning, tool } = reply;
  if (reasoning)
    await block({ type: "thinking", thinking: "", signature: "s" }, "thinking_delta", "thinking", [reasoning]);
  if (reply.text !== "") await block({ type: "text", text: "" }, "text_delta", "text", deltas(reply));
  if (breaksOff(reply)) return;
  if (tool) {
    const start = { type: "tool_use", id: newId("toolu"), name: tool.name, input: {} };
    await block(start, "input_json_delta", "partial_json", [JSON.stringify(tool.input)]);
  }
  send("message_delta", { delta: { stop_reason: tool ? "tool_use" : stop_reason }, usage: { output_tokens: 7 } });
  send("message_stop");
}

async function responses({ model, reply, sse }: Exchange): Promise<void> {
  let sequence = 0;
  const send = (type: string, rest: object): void => sse({ type, sequence_number: sequence++, ...rest }, type);
  const response = { id: newId("resp"), object: "response", created_at: 1, model, status: "in_progress", output: [] };
  const output: object[] = [];
  const added = (item: object): void => send("response.output_item.added", { output_index: output.length, item });
  const done = (item: object): void => send("response.output_item.done", { output_index: output.push(item) - 1, item });
  send("response.created", { response });
  if (reply.reasoning) {
    const item = { type: "reasoning", id: newId("rs"), summary: [] };
    added(item);
    done({ ...item, summary: [{ type: "summary_text", text: reply.reasoning }] });
  }
  if (reply.text !== "") {
    const item = { type: "message", id: newId("msg"), role: "assistant", status: "in_progress", content: [] };
    const place = { item_id: item.id, output_index: output.length, content_index: 0, logprobs: [] };
    added(item);
    for await (const delta of deltas(reply)) send("response.output_text.delta", { ...place, delta });
    if (breaksOff(reply)) return;
    done({ ...item, status: "completed", content: [{ type: "output_text", text: wholeText(reply), annotations: [] }] });
  }
  if (breaksOff(reply)) return;
  if (reply.tool) {
    const { name, namespace, input } = reply.tool;
    const call = { call_id: newId("call"), name, namespace, status: "completed" };
    const item =
      typeof input === "string"
        ? { ...call, type: "custom_tool_call", id: newId("ctc"), input }
        : { ...call, type: "function_call", id: newId("fc"), arguments: JSON.stringify(input) };
    added(item);
    done(item);
  }
  const details = { input_tokens_details: { cached_tokens: 20 }, output_tokens_details: { reasoning_tokens: 0 } };
  const usage = { input_tokens: 120, output_tokens: 7, total_tokens: 127, ...details };
  const reason = reasonFor(reply, { capped: "max_output_tokens", filtered: "content_filter" });
  const status = reason ? "incomplete" : "completed";
  send(`response.${status}`, {
    response: { ...response, status, incomplete_details: reason && { reason }, output, usage },
  });
}

async function chatCompletions({ model, streaming, reply, json, sse }: Exchange): Promise<void> {
  const { tool, reasoning } = reply;
  const head = { id: newId("chatcmpl"), created: 1, model };
  const usage = {
    prompt_tokens: 120,
    prompt_tokens_details: { cached_tokens: 20 },
    completion_tokens: 7,
    total_tokens: 127,
  };
  const called = tool && { name: tool.name, arguments: JSON.stringify(tool.input) };
  const tool_calls = called && [{ index: 0, id: newId("call"), type: "function", function: called }];
  const finish = tool ? "tool_calls" : (reasonFor(reply, { capped: "length", filtered: "content_filter" }) ?? "stop");
  if (!streaming) {
    const message = { role: "assistant", content: tool ? null : wholeText(reply), tool_calls };
    return json({ ...head, object: "chat.completion", usage, choices: [{ index: 0, finish_reason: finish, message }] });
  }
  const send = (delta: object, finish_reason: string | null = null, rest?: object): void =>
    sse({ ...head, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }], ...rest });
  if (reasoning) send({ role: "assistant", reasoning_content: reasoning });
  for await (const content of deltas(reply)) send({ role: "assistant", content });
  if (breaksOff(reply)) return;
  if (tool) send({ role: "assistant", tool_calls });
  send({}, finish, { usage });
  sse("[DONE]");
}

async function generateContent({ streaming, reply, json, sse }: Exchange): Promise<void> {
  const { tool, reasoning } = reply;
  const usageMetadata = {
    promptTokenCount: 120,
    cachedContentTokenCount: 20,
    candidatesTokenCount: 7,
    totalTokenCount: 127,
  };
  const candidate = (part: object, finishReason?: string): object => ({
    candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason }],
    ...(finishReason && { usageMetadata }),
  });
  const finish = reasonFor(reply, { capped: "MAX_TOKENS", filtered: "SAFETY" }) ?? "STOP";
  if (!streaming) return json(candidate({ text: wholeText(reply) }, finish));
  if (reasoning) sse(candidate({ text: reasoning, thought: true }));
  for await (const text of deltas(reply)) sse(candidate({ text }));
  if (breaksOff(reply)) return;
  sse(candidate(tool ? { functionCall: { name: tool.name, args: tool.input } } : { text: "" }, finish));
}

interface Dialect {
  /** The end of its path. */
  path: RegExp;
  answer(exchange: Exchange): Promise<void>;
  fail: Failure;
}

/** The model APIs. */
export const DIALECTS: Dialect[] = [
  { path: /\/messages$/, answer: messages, fail: messagesFailure },
  { path: /\/responses$/, answer: responses, fail: completionsFailure },
  { path: /\/chat\/completions$/, answer: chatCompletions, fail: completionsFailure },
  { path: /generateContent$/i, answer: generateContent, fail: generateContentFailure },
];
