import { describe, expect, test } from "vitest";
import { ACME_SPEC } from "../support/acme.js";
import { acmeReins, failing, retrying, runFake, withFakes } from "../support/fake-vendor.js";
import { collect } from "../support/index.js";

const prompt = "hi";

describe("fallback", () => {
  test("one stream spans the attempts, and the Result lists them", async () => {
    const { reins } = await withFakes({ a: failing("rate-limit"), b: "answer" }, { specs: [ACME_SPEC] });
    const result = await collect(await reins.start({ prompt, fallback: [{ agent: "acme" }, { agent: "b" }] }));
    expect(result).toMatchObject({ status: "completed", agent: "b", text: "answer", usage: { inputTokens: 240 } });
    expect(result.attempts).toMatchObject([
      { error: { kind: "rate-limit" }, usage: { inputTokens: 120 } },
      { error: { kind: "not-found" } },
      { agent: "b" },
    ]);
    expect(result.ofType("notice").map(({ fallback }) => fallback.to)).toEqual(["acme", "b"]);
    expect([result.ofType("error"), result.ofType("session.ended").length]).toEqual([[], 1]);
  });

  test("another vendor gets no key, model or session id, and no wider posture", async () => {
    const own = { apiKey: "first-vendors-key", model: "m", env: { A_API_KEY: "first-vendors-key", PLAIN: "1" } };
    const { ACME_BIN } = await import("../support/acme.js");
    for (const [instance, call] of [
      [own, {}],
      [{}, own],
    ]) {
      const agents = { acme: { defaults: { command: ACME_BIN, permission: "full" } } };
      const { reins } = await withFakes(
        { a: ["ok", failing("auth")] },
        { specs: [ACME_SPEC], agents, agent: undefined, ...instance },
      );
      const { sessionRef: resume } = await reins.run({ agent: "a", prompt });
      const { text } = await reins.run({
        agent: "a",
        prompt: '<<script {"echo":true}>>',
        resume,
        ...call,
        fallback: [{ agent: "acme", permission: "full" }],
      });
      const { args, env } = JSON.parse(text);
      expect([args, env.PLAIN, env.A_API_KEY, env.ACME_API_KEY]).toEqual([
        ["run", "--json", "--no-write"],
        "1",
        undefined,
        undefined,
      ]);
    }
  });

  test("it follows neither a change, another kind of failure nor a cancel, unless onFallback says so", async () => {
    const wrote = failing("network", { tools: [{ name: "write", kind: "edit" }] });
    const { reins, b } = await withFakes(
      { a: [wrote, failing("crashed"), { delayMs: 60_000 }, wrote], b: "b" },
      { fallback: [{ agent: "b" }] },
    );
    expect((await reins.run({ prompt, permission: "edit" })).error.kind).toBe("network");
    expect((await reins.run({ prompt })).error.kind).toBe("crashed");
    const cancel = new AbortController();
    expect((await reins.run({ prompt, signal: cancel.signal, onEvent: () => cancel.abort() })).status).toBe(
      "cancelled",
    );
    expect(b.calls).toEqual([]);
    const onFallback = ({ changed, prompt: first }) =>
      changed ? { agent: "b", prompt: `Finish: ${first}` } : undefined;
    await reins.run({ prompt, permission: "edit", onFallback });
    await reins.run({ prompt });
    expect(b.calls.map((call) => call.prompt)).toEqual(["Finish: hi", "hi"]);
  });

  test("a dead endpoint fails as network, even when the vendor says nothing", async () => {
    const { startModel } = await import("../../src/testing/index.ts");
    const model = await startModel();
    await model.close();
    const result = await (await acmeReins({ body: "await forever()" })).run({ prompt, baseUrl: model.url });
    expect(result.error.kind).toBe("network");
  });
});

test("a vendor that does not tell its calls is not repeated under full", async () => {
  const options = { override: retrying, fallback: [{ model: "other" }] };
  const body = `await say({ type: "retry", why: "HTTP 529" })`;
  expect((await runFake(body, { ...options, permission: "full" })).attempts).toHaveLength(1);
  expect((await runFake(body, options)).attempts).toHaveLength(2);
});
