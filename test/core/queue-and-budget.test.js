import { describe, expect, test } from "vitest";
import { acmeReins, withFakes } from "../support/fake-vendor.js";

const prompt = "hi";

describe("pool and budget", () => {
  test("a full queue refuses, and a queued run can be cancelled", async () => {
    const { reins, a } = await withFakes({ a: [{ delayMs: 60_000 }, "ok"] }, { concurrency: 1, maxQueue: 1 });
    const [first, second] = [await reins.start({ prompt: "1" }), await reins.start({ prompt: "2" })];
    await expect(reins.start({ prompt })).rejects.toMatchObject({ code: "queue-full" });
    second.cancel();
    expect((await second.done()).status).toBe("cancelled");
    const third = await reins.start({ prompt: "3" });
    await expect.poll(() => a.calls.length).toBe(1);
    first.cancel();
    expect((await third.done()).text).toBe("ok");
    expect(a.calls.map((call) => call.prompt)).toEqual(["1", "3"]);
  });

  test("a spent budget refuses, and a run that crosses it is stopped", async () => {
    const { reins } = await withFakes({ a: "ok" }, { budget: { tokens: 200 } });
    for (const _ of [1, 2]) expect((await reins.run({ prompt })).status).toBe("completed");
    await expect(reins.run({ prompt })).rejects.toMatchObject({ code: "budget-exceeded" });
    const body = `await say({ type: "end", tokens: { fresh: 500 } }, { type: "calls", list: [{ id: "1" }] }); await forever()`;
    expect((await (await acmeReins({ body, budget: { tokens: 200 } })).run({ prompt })).error.kind).toBe(
      "budget-exceeded",
    );
  });

  test("cost is computed from pricing and marked; a dollar budget without a cost is refused", async () => {
    await expect((await acmeReins({ budget: { usd: 1 } })).run({ prompt })).rejects.toThrow("Add pricing");
    const reins = await acmeReins({
      budget: { usd: 0.001 },
      pricing: { acme: { input: 10, cachedInput: 1, output: 100 } },
    });
    expect((await reins.run({ prompt })).usage).toMatchObject({ costUsd: 0.00172, costEstimated: true });
    await expect(reins.run({ prompt })).rejects.toMatchObject({ code: "budget-exceeded" });
  });
});
