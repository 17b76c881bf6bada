import { expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { acmeReins, fakeBinary, runFake } from "../support/fake-vendor.js";

const prompt = "hi";

test("a finished answer stands: after trailing text, and against a late cancel", async () => {
  expect((await runFake(`await say(END, text("bye")); await forever()`)).status).toBe("completed");
  const cancel = new AbortController();
  const onEvent = ({ type }) => type === "notice" && cancel.abort();
  const result = await runFake(`await say(text("ok"), END); await out("bye\\n"); await forever()`, {
    signal: cancel.signal,
    onEvent,
  });
  expect(result).toMatchObject({ status: "completed", text: "ok" });
});

test("a timeout does not wait for onFallback, nor a cancel for the probe", async () => {
  const reins = await acmeReins();
  const onFallback = () => new Promise(() => {});
  expect((await reins.run({ prompt: script({ status: 429 }), onFallback, timeoutMs: 1500 })).status).toBe("timeout");
  const command = fakeBinary("await sleep(20_000)");
  expect(await reins.run({ prompt, command, probe: true, signal: AbortSignal.timeout(100) })).toMatchObject({
    status: "cancelled",
    transport: "auto",
  });
});
