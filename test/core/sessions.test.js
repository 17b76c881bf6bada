import { describe, expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { acmeReins, cli, withFakes } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

const prompt = "hi";

describe("sessions", () => {
  test("turns run in order; a cancel, setModel, fork and reset do what they say", async () => {
    const { reins, a } = await withFakes({
      a: ({ prompt: said, earlier }) => ({ text: earlier.join(), delayMs: said === "slow" ? 60_000 : 20 }),
    });
    const session = await reins.session();
    const turns = await Promise.all(["1", "2", "3"].map((said) => session.run({ prompt: said })));
    expect(turns.map(({ text }) => text)).toEqual(["", "1", "1,2"]);
    expect((await session.run({ prompt: "slow", timeoutMs: 200 })).status).toBe("timeout");
    await session.setModel("big", "high");
    const branch = await session.fork();
    expect((await branch.run({ prompt: "b" })).text).toBe("1,2,3,slow");
    expect(a.calls.at(-1)).toMatchObject({ model: "big", effort: "high" });
    expect(branch.sessionRef).not.toBe(session.sessionRef);
    expect((await session.run({ prompt: "4" })).text).toBe("1,2,3,slow");
    await session.reset();
    expect((await session.run({ prompt: "5" })).text).toBe("");
    await expect(session.run({ prompt, permission: "full" })).rejects.toThrow("belongs to the session");
    await session.close();
    await expect(session.run({ prompt })).rejects.toThrow("closed");
  });

  test("on cli a session resumes, and never silently starts anew", async () => {
    const body = `await say(...(fs.existsSync("mute") ? [] : [START]), text(process.argv.slice(5).join(" ") || "new"), END)`;
    const session = await (await acmeReins({ body })).session();
    expect([(await session.run({ prompt })).text, (await session.run({ prompt })).text]).toEqual([
      "new",
      "--session s1",
    ]);
    const idless = await (await acmeReins({ body, cwd: scratch({ mute: "" }) })).session();
    await idless.run({ prompt });
    expect((await idless.run({ prompt })).error.kind).toBe("session-not-found");
  });

  test.each([
    [undefined, 1],
    [() => true, 0],
    [() => "yes", 1],
    [() => Promise.reject(new Error("no")), 1],
  ])("onApproval %s gives %i denials", async (onApproval, count) => {
    const { reins } = await withFakes({ a: { tools: [{ name: "sh", kind: "execute" }], text: "done" } });
    const result = await reins.run({ prompt, onApproval });
    expect([result.status, result.denials.length]).toEqual(["completed", count]);
  });
});

test("a session goes on after a failed first turn, obeys its own signal, and ends with its instance", async () => {
  const reins = await acmeReins({ override: cli({ keepsSystemPrompt: true, options: { systemPrompt: {} } }) });
  const cancel = new AbortController();
  const session = await reins.session({ systemPrompt: "Be brief.", signal: cancel.signal });
  await session.run({ prompt: script({ status: 429 }) });
  expect((await session.run({ prompt })).status).toBe("completed");
  const hanging = session.run({
    prompt: script({ hang: true }),
    signal: new AbortController().signal,
    onEvent: () => cancel.abort(),
  });
  expect((await hanging).status).toBe("cancelled");
  await reins.close();
  await expect(session.run({ prompt })).rejects.toThrow("closed");
});
