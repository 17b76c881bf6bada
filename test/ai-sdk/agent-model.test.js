import { generateObject, generateText, Output, streamText, tool } from "ai";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { AgentRunError, agentModel } from "../../src/frontends/ai-sdk/index.ts";
import { createReins } from "../../src/index.ts";
import { fakeAgent, script, scripted } from "../../src/testing/index.ts";
import { lacksVendor, scratch } from "../support/index.js";

const schema = z.object({ risk: z.enum(["low", "high"]) });

function fake(reply, options = {}) {
  const agent = fakeAgent({ reply });
  const model = agentModel({ agent: "fake", plugins: [agent], ...options });
  onTestFinished(model.close);
  return { model, calls: agent.calls };
}

async function collect(stream) {
  const pieces = [];
  for await (const piece of stream) pieces.push(piece);
  return pieces;
}

test("generateText gives the answer, the reasoning, the usage and a warning for what is not sent", async () => {
  vi.stubGlobal("AI_SDK_LOG_WARNINGS", false);
  const usage = { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7, reasoningTokens: 3, costUsd: 0.5 };
  const { model } = fake({ reasoning: "hmm", text: "pong", usage, tools: [{ name: "shell", kind: "execute" }] });
  const result = await generateText({ model, prompt: "ping", temperature: 0 });
  expect([result.text, result.reasoningText, result.finishReason]).toEqual(["pong", "hmm", "stop"]);
  expect(result.usage).toMatchObject({
    inputTokens: 120,
    outputTokens: 7,
    totalTokens: 127,
    inputTokenDetails: { noCacheTokens: 100, cacheReadTokens: 20, cacheWriteTokens: undefined },
    outputTokenDetails: { textTokens: 4, reasoningTokens: 3 },
  });
  expect(result.providerMetadata.reins).toMatchObject({ agent: "fake", costUsd: 0.5, denials: [{ name: "shell" }] });
  expect(result.warnings).toEqual([{ type: "unsupported", feature: "temperature" }]);
});

test("each call is a new run, and can choose its effort but not its posture", async () => {
  const { model, calls } = fake("pong", { effort: "low" });
  await generateText({ model, prompt: "one" });
  await generateText({ model, prompt: "two", providerOptions: { reins: { effort: "high" } } });
  const widened = generateText({ model, prompt: "three", providerOptions: { reins: { permission: "full" } } });
  await expect(widened).rejects.toThrow('not "permission"');
  expect(calls).toMatchObject([
    { prompt: "one", effort: "low", earlier: [], permission: "read-only" },
    { prompt: "two", effort: "high", earlier: [] },
  ]);
});

test("a call with tools is refused before anything runs, pointing to mcp", async () => {
  const { model, calls } = fake("pong");
  const tools = { weather: tool({ inputSchema: z.object({}) }) };
  await expect(generateText({ model, prompt: "ping", tools })).rejects.toThrow("`mcp`");
  expect(calls).toEqual([]);
});

test("structured output is taken out of prose, also in a stream and after a second try", async () => {
  const good = 'Here you are:\n```json\n{"risk": "low"}\n```';
  const { model } = fake(['{"risk": "none"}', good]);
  const streamed = streamText({ model, prompt: "Rate it", output: Output.object({ schema }) });
  expect(await streamed.output).toEqual({ risk: "low" });
  expect((await generateObject({ model, prompt: "Rate it", schema })).object).toEqual({ risk: "low" });
  expect((await generateText({ model, prompt: "Rate it", output: Output.json() })).output).toEqual({ risk: "low" });
});

test("a failed run throws, once, from generateText and from a stream that has begun", async () => {
  const { model, calls } = fake({ text: "half an", error: { kind: "overloaded" } });
  const error = await generateText({ model, prompt: "ping" }).catch((thrown) => thrown);
  expect(AgentRunError.isInstance(error)).toBe(true);
  expect(error.result).toMatchObject({ text: "half an", error: { kind: "overloaded" } });
  expect(calls).toHaveLength(1);

  const onError = vi.fn();
  await expect(collect(streamText({ model, prompt: "ping", onError }).textStream)).rejects.toThrow("overloaded");
  expect(onError).toHaveBeenCalledOnce();
  await expect(streamText({ model, prompt: "ping", onError }).text).rejects.toThrow();
});

test("an abort, or cancelling the stream, ends the run", async () => {
  const ended = [];
  const onEvent = (event) => event.type === "session.ended" && ended.push(event.status);
  const { model, calls } = fake({ delayMs: 600_000 }, { onEvent });
  const controller = new AbortController();
  const generated = generateText({ model, prompt: "ping", abortSignal: controller.signal }).catch((thrown) => thrown);
  const parts = collect(streamText({ model, prompt: "ping", abortSignal: controller.signal }).fullStream);
  const { stream } = await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: "ping" }] }] });
  await expect.poll(() => calls, { timeout: 30_000 }).toHaveLength(3);
  controller.abort();
  await stream.cancel();
  expect(await generated).toBe(controller.signal.reason);
  expect((await parts).at(-1).type).toBe("abort");
  await expect.poll(() => ended, { timeout: 30_000 }).toEqual(["cancelled", "cancelled", "cancelled"]);
});

test("models on one instance share its budget, and leave it open", async () => {
  const reins = await createReins({ plugins: [fakeAgent()], budget: { tokens: 100 } });
  onTestFinished(reins.close);
  const [first, second] = [agentModel({ reins, agent: "fake" }), agentModel({ reins, agent: "fake" })];
  await generateText({ model: first, prompt: "ping" });
  await first.close();
  await expect(generateText({ model: second, prompt: "ping" })).rejects.toMatchObject({ code: "budget-exceeded" });
});

describe("on real vendors", () => {
  let setup;
  beforeAll(async () => {
    setup = await scripted();
  });
  afterAll(() => setup.close());

  function real(agent, options) {
    const model = agentModel({ ...setup.options, agent, cwd: scratch({ "a.txt": "hello" }), ...options });
    onTestFinished(model.close);
    return model;
  }

  test.skipIf(lacksVendor("claude"))(
    "Claude Code streams text before its run has ended, and gets the effort",
    async () => {
      const controller = new AbortController();
      const model = real("claude");
      const endless = script({ text: "word # ", repeat: 2000, delayMs: 100 });
      const { textStream } = streamText({ model, prompt: endless, abortSignal: controller.signal });
      expect((await textStream.getReader().read()).value).toMatch(/^word/);
      controller.abort();

      const prompt = script({ before: "Let me look.", tool: { name: "Glob", input: { pattern: "*" } }, text: "Fine." });
      const whole = streamText({
        model,
        prompt,
        providerOptions: { reins: { model: "claude-opus-4-6", effort: "low" } },
      });
      expect((await collect(whole.textStream)).join("")).toBe("Let me look.\n\nFine.");
      expect(await whole.usage).toMatchObject({ inputTokens: 240, outputTokens: 14 });
      expect(setup.model.requests.at(-1).body.output_config.effort).toBe("low");
    },
  );

  test.skipIf(lacksVendor("codex"))("Codex gets the conversation, and gives typed output", async () => {
    const messages = [
      { role: "user", content: "The code word is heron." },
      { role: "assistant", content: "Noted." },
      { role: "user", content: script({ text: '{"risk":"high"}' }) },
    ];
    const model = real("codex");
    const { output } = await generateText({ model, system: "Be terse.", messages, output: Output.object({ schema }) });
    expect(output).toEqual({ risk: "high" });
    const { body } = setup.model.requests.at(-1);
    expect(JSON.stringify(body.input)).toMatch(/Be terse\..*heron.*Noted\./);
  });
});

test("the reasoning level that version 7 of the AI SDK passes becomes the effort", async () => {
  const { model, calls } = fake("pong");
  const prompt = [{ role: "user", content: [{ type: "text", text: "ping" }] }];
  for (const reasoning of ["high", "provider-default"]) await model.doGenerate({ prompt, reasoning });
  expect(calls.map(({ effort }) => effort)).toEqual(["high", undefined]);
});
