import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { afterEach, expect, test, vi } from "vitest";
import { failing, runFake, withFakes } from "../support/fake-vendor.js";

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
afterEach(() => {
  exporter.reset();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const tools = [
  { name: "look", kind: "read", input: { path: "stork" }, output: "ibis" },
  { name: "sh", kind: "execute" },
];
const recorded = () => JSON.stringify(exporter.getFinishedSpans().map(({ attributes }) => attributes));

test("a run is a span under the caller's, with a child for each call and no content", async () => {
  const { reins } = await withFakes({ one: { tools, text: "egret" } });
  const result = await trace
    .getTracer("app")
    .startActiveSpan("request", (span) => reins.run({ prompt: "heron", model: "m" }).finally(() => span.end()));
  const [look, sh, run, request] = exporter.getFinishedSpans();
  expect([look, sh, run].map(({ name, parentSpanContext }) => [name, parentSpanContext.spanId])).toEqual([
    ["execute_tool look", run.spanContext().spanId],
    ["execute_tool sh", run.spanContext().spanId],
    ["invoke_agent one", request.spanContext().spanId],
  ]);
  expect(run.attributes).toMatchObject({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.request.model": "m",
    "gen_ai.conversation.id": result.sessionRef,
    "gen_ai.usage.input_tokens": 120,
    "gen_ai.usage.output_tokens": 7,
  });
  expect([look, sh, run].map(({ attributes }) => attributes["error.type"])).toEqual([undefined, "denied", undefined]);
  expect(recorded()).not.toMatch(/heron|egret|ibis|stork/);
});

test("content is recorded when asked for, without the run's key", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  const { reins } = await withFakes({ one: { tools, text: "egret" } });
  await reins.run({ prompt: "heron sk-0123456789abcdef", apiKey: "sk-0123456789abcdef" });
  expect(
    recorded()
      .match(/heron|egret|ibis|stork|sk-0123/g)
      .sort(),
  ).toEqual(["egret", "heron", "ibis", "stork"]);
});

test("a failed run has its kind as the error's type", async () => {
  await (await withFakes({ one: failing("rate-limit") })).reins.run({ prompt: "Hi" });
  expect(exporter.getFinishedSpans()).toMatchObject([
    { attributes: { "error.type": "rate-limit" }, status: { code: 2 } },
  ]);
});

test("REINS_DEBUG logs the launch and each record, and no piece of a key", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  const body = `const key = process.env.ACME_API_KEY; await say(START, text("heron"), text("is " + key.slice(0, 9)), text(key.slice(9)), text(key), END);`;
  await runFake(body, { apiKey: "sk-walnut-quince-medlar" });
  expect(log).not.toHaveBeenCalled();
  vi.stubEnv("REINS_DEBUG", "1");
  await runFake(body, { apiKey: "sk-walnut-quince-medlar" });
  const logged = log.mock.calls.join("\n");
  expect(logged).toMatch(/^reins acme launch .*--no-write.*\nreins acme record .*"s1".*\n.*heron/);
  expect(logged).not.toMatch(/walnut|quince|medlar/);
});
