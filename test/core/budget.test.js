import { expect, test } from "vitest";
import { totalUsage } from "../../src/events/usage.ts";
import { acmeReins, withRules } from "../support/fake-vendor.js";

const override = withRules([
  { when: { type: "text" }, emit: { type: "message", text: "$.text" } },
  { when: { type: "call" }, emit: { type: "tool.call", id: "$.id", name: "x" } },
  { when: { type: "call" }, emit: { type: "tool.result", id: "$.id", output: "$.output" } },
  { when: { type: "used" }, emit: { type: "usage", inputTokens: "$.input", outputTokens: "$.output" } },
  { when: { type: "end" }, emit: { type: "usage", costUsd: "$.cost" }, end: "completed" },
]);
const refusal = (reins) => reins.run({ prompt: "More" }).catch(({ code }) => code);

test("a vendor that tells its usage only at the end is stopped by an estimate", async () => {
  const body = `for (let id = 0; id < 20; id++) await say({ type: "call", id, output: "x".repeat(400) }); await sleep(300);
    await say({ type: "used", input: 20000, output: 100 }, text("ok"), END)`;
  const reins = await acmeReins({ body, override, budget: { tokens: 300 } });
  expect(await reins.run({ prompt: "Go" })).toMatchObject({ status: "failed", error: { kind: "budget-exceeded" } });
  expect(await refusal(reins)).toBe("budget-exceeded");
  const control = await acmeReins({ body, override, budget: { tokens: 100_000 } });
  expect((await control.run({ prompt: "Go" })).status).toBe("completed");
});

test("work that was cancelled counts, at an estimated cost", async () => {
  const body = `await say({ type: "used", input: 1e6, output: 0 }); await forever()`;
  const reins = await acmeReins({ body, override, budget: { usd: 1 } });
  const stop = new AbortController();
  const { usage } = await reins.run({ prompt: "Go", signal: stop.signal, onEvent: () => stop.abort() });
  expect(usage).toMatchObject({ costUsd: 5, costEstimated: true });
  expect(await refusal(reins)).toBe("budget-exceeded");
});

test("an overspent budget is refused as such, also where the vendor is told what is left", async () => {
  const told = {
    transports: { cli: { ...override.transports.cli, options: { budgetUsd: { args: ["--max", "{budgetUsd}"] } } } },
  };
  const reins = await acmeReins({
    body: `await say(text("ok"), { type: "end", cost: 2 })`,
    override: told,
    budget: { usd: 1 },
  });
  expect((await reins.run({ prompt: "Go" })).status).toBe("completed");
  expect(await refusal(reins)).toBe("budget-exceeded");
});

test("a total that lacks a cost says so", () => {
  const priced = { inputTokens: 1, totalTokens: 1, costUsd: 1 };
  expect(totalUsage([priced, { inputTokens: 1, totalTokens: 1 }])).toMatchObject({ costUsd: 1, costPartial: true });
  expect(totalUsage([priced, {}]).costPartial).toBeUndefined();
});
