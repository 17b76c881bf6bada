// What Claude Code and Codex both do beyond the vendor contract, on each of their transports.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { script, startModel } from "../../src/testing/index.ts";
import { newWord, scriptedCall } from "../../src/verify/bench.ts";
import { specOf } from "../support/contract.js";
import { png, rig } from "../support/contract-rig.js";
import { lacksVendor, processesWith, reinsCommand, scratch, writeFiles } from "../support/index.js";

const PATIENCE = { timeout: 30_000 };
const ONE_CALL = { inputTokens: 120, cachedInputTokens: 20, outputTokens: 7 };
const storedIn = (home) => readdirSync(home, { recursive: true }).filter((name) => /[\da-f-]{36}\.jsonl$/.test(name));

const ROUTES = [
  ["claude", "cli"],
  ["claude", "sdk"],
  ["codex", "cli"],
  ["codex", "app-server"],
];

for (const [id, transport] of ROUTES) {
  const spec = specOf(id);
  const shell = (command) => scriptedCall(spec, "shell", { command });

  describe.skipIf(lacksVendor(id))(`${id} on ${transport}`, () => {
    test("a 400 KB prompt that starts with -- arrives whole, outside a git checkout", async () => {
      const { run } = await rig(spec, { transport, cwd: scratch() });
      const prompt = `--help ${Array.from({ length: 40_000 }, (_, count) => `é漢${count}`).join(" ")}`;
      const done = await run(prompt, { text: "Ünï 漢字 🦩\u2028end", reasoning: "Hmm." });
      expect(Buffer.byteLength(prompt)).toBeGreaterThan(400_000);
      expect(done).toMatchObject({ status: "completed", text: "Ünï 漢字 🦩\u2028end", usage: ONE_CALL });
      expect(done.sent.includes(prompt)).toBe(true);
      expect(done.events.filter(({ type }) => type === "reasoning").map(({ text }) => text)).toEqual(["Hmm."]);
    });

    test("a fork has its own id, usage and history, and leaves the original alone", async () => {
      const { run, reins } = await rig(spec, { transport });
      const { sessionRef: resume } = await run("Trunk.");
      const branch = await run("Branch.", {}, { resume, fork: true });
      expect(branch).toMatchObject({ status: "completed", usage: ONE_CALL, sent: expect.stringContaining("Trunk.") });
      const again = await run("Twig.", {}, { resume: branch.sessionRef });
      expect(again).toMatchObject({ status: "completed", usage: ONE_CALL });
      const prompts = async (sessionRef) =>
        (await reins.history({ sessionRef }))
          .filter(({ role }) => role === "user")
          .map(({ content }) => content[0].text.split(" ")[0]);
      expect(await prompts(branch.sessionRef)).toEqual(["Trunk.", "Branch.", "Twig."]);
      expect(await prompts(resume)).toEqual(["Trunk."]);
      expect((await reins.history({ sessionRef: resume })).at(-1).usage).toMatchObject(ONE_CALL);
    });

    test("persist: false stores nothing, and a schema uses the vendor's own structured output", async () => {
      const home = scratch();
      const { run, reins } = await rig(spec, { transport, home });
      const answer = { birds: 3 };
      const steps =
        id === "claude" ? { tool: { name: "StructuredOutput", input: answer } } : { text: JSON.stringify(answer) };
      const done = await run("Count.", steps, { persist: false, schema: z.strictObject({ birds: z.number() }) });
      expect(done).toMatchObject({ status: "completed", output: answer });
      expect(done.sent).not.toContain("Answer with one JSON value");
      expect(storedIn(home)).toEqual([]);
      await run("Again.");
      await reins.close();
      expect(storedIn(home)).toHaveLength(1);
    });

    test("a resumed turn takes an image and edits, in a folder with an awkward name", async () => {
      const cwd = join(scratch({ 'a.b "é" {x}/file.txt': "" }), 'a.b "é" {x}');
      const { run, reins } = await rig(spec, { transport, cwd });
      const { sessionRef } = await run("First.");
      const tool = scriptedCall(spec, "write", { path: join(cwd, "new.txt"), text: "x" });
      const images = [{ data: png(), mediaType: "image/png" }];
      const done = await run("Second.", { tool }, { continue: true, permission: "edit", images });
      expect(done).toMatchObject({ status: "completed", sessionRef, sent: expect.stringContaining("iVBORw0KGgo") });
      expect(existsSync(join(cwd, "new.txt"))).toBe(true);
      const blocks = (await reins.history({ sessionRef })).flatMap(({ content }) => content);
      expect(blocks.map(({ type, kind, text }) => kind ?? text?.split(" ")[0] ?? type)).toEqual([
        "First.",
        "pong",
        "Second.",
        "edit",
        "tool.result",
        "pong",
      ]);
    });

    test("the model's shell does not see the key", async () => {
      const apiKey = `sk-${newWord()}`;
      const { run } = await rig(spec, { transport, apiKey, permission: "full", env: { PLAIN: "visible-value" } });
      const { sent } = await run("Look.", { tool: shell("env") });
      expect([sent.includes("PLAIN=visible-value"), sent.includes(apiKey)]).toEqual([true, false]);
    });

    test("a 429 is rate-limit, a 529 overloaded and a dead endpoint network", async () => {
      const { run } = await rig(spec, { transport });
      const dead = await startModel();
      await dead.close();
      // With a fallback at hand Reins gives up on a retrying vendor within seconds.
      const options = { onFallback: () => undefined };
      const failures = await Promise.all([
        run("Hello.", { status: 429 }, options),
        run("Hello.", { status: 529 }, options),
        run("Hello.", {}, { ...options, baseUrl: dead.url }),
      ]);
      expect(
        failures.map(({ error }) => error?.kind),
        JSON.stringify(failures.map(({ error }) => error)),
      ).toEqual(["rate-limit", "overloaded", "network"]);
    });

    if (transport !== "cli" || id === "claude") {
      test("a budget in tokens stops a run between model calls", async () => {
        const { run, cwd } = await rig(spec, { transport, budget: { tokens: 200 } });
        const read = scriptedCall(spec, "read", { path: join(cwd, "README.md") });
        const done = await run("Read.", { tools: Array(12).fill(read), thinkMs: 100 });
        expect(done).toMatchObject({ status: "failed", error: { kind: "budget-exceeded" } });
        expect(done.usage.totalTokens).toBeGreaterThanOrEqual(200);
        expect(done.requests.length).toBeLessThan(8);
      });
    }

    if (spec.transports[transport].warm) {
      test("a spare that is used sends what a cold run would, and a new rule or skill discards it", async () => {
        const { reins, run, runOn, open, cwd } = await rig(spec, { transport, permission: "full" });
        const said = ({ requests: [{ system, messages, instructions, input, tools }] }) =>
          JSON.stringify([system, messages, instructions, input, tools], (key, value) =>
            key === "id" || key.startsWith("internal_") ? undefined : value,
          );
        await reins.warm();
        expect(said(await run("Hello."))).toBe(said(await runOn(await open(), "Hello.")));
        await reins.warm();
        const word = newWord();
        const path = id === "claude" ? ".claude/rules/count.md" : ".agents/skills/count/SKILL.md";
        writeFiles(cwd, { [path]: `---\nname: ${word}\ndescription: Counts herons.\n---\nCount ${word}.\n` });
        expect((await run("Hello.")).sent.includes(word)).toBe(true);
      });
    }

    if (transport === "cli") return;

    test("steering joins the running turn, during a tool call and during the answer", async () => {
      const { reins, model, cwd } = await rig(spec, { transport, permission: "full" });
      const session = await reins.session();
      const waiting = shell("touch began; until [ -e go ]; do sleep 0.05; done");
      for (const steps of [{ tool: waiting }, { text: "slow ".repeat(20), delayMs: 100 }]) {
        const [word, from] = [newWord(), model.requests.length];
        const running = await session.start({ prompt: script(steps) });
        await expect.poll(() => model.requests.length > from && existsSync(join(cwd, "began")), PATIENCE).toBe(true);
        await running.steer(`${word} ${script({ text: "Steered." })}`);
        writeFileSync(join(cwd, "go"), "");
        const { status, usage } = await running.done();
        expect(JSON.stringify(model.requests.at(-1).body)).toContain(word);
        expect({ status, calls: model.requests.length - from }).toEqual({ status: "completed", calls: 2 });
        expect(usage).toMatchObject({ inputTokens: 240, outputTokens: 14 });
      }
      expect(await session.run({ prompt: script({ text: "Next." }) })).toMatchObject({
        text: "Next.",
        usage: ONE_CALL,
      });
    });

    test("a cancel ends the command, and a session that is not stored goes on in its process", async () => {
      const { reins, runOn } = await rig(spec, { transport, permission: "full", persist: false });
      const [session, word] = [await reins.session(), newWord()];
      const sleeping = `sleep 300.${Math.floor(Math.random() * 1e9)}`;
      const running = await session.start({ prompt: `${word} ${script({ tool: shell(sleeping) })}` });
      await expect.poll(() => processesWith(sleeping), PATIENCE).not.toEqual([]);
      await running.steer(script({ text: "Too late." }));
      running.cancel();
      expect(await running.done()).toMatchObject({ status: "cancelled", text: "" });
      await expect.poll(() => processesWith(sleeping), PATIENCE).toEqual([]);
      expect((await runOn(session, "Go on.")).status).toBe("completed");
      for (const timeoutMs of [300, 20, 5])
        expect((await runOn(session, "Wait.", { hang: true }, { timeoutMs })).status).toBe("timeout");
      const next = await runOn(session, "Next.", { text: "Still here." });
      expect(next).toMatchObject({ status: "completed", text: "Still here.", usage: ONE_CALL });
      expect(next.sent).toContain(word);
    });

    test("a session outlives its process, and setModel applies from the next turn", async () => {
      const pidFile = join(scratch(), "pid");
      const command = join(scratch({ [id]: `#!/bin/sh\necho $$ > ${pidFile}\nexec ${id} "$@"\n` }), id);
      const { reins, runOn, model } = await rig(spec, { transport, command, probe: false });
      const [session, word] = [await reins.session(), newWord()];
      const { sessionRef } = await runOn(session, word);
      const running = await session.start({ prompt: script({ hang: true }) });
      await expect.poll(() => model.requests.length, PATIENCE).toBe(2);
      process.kill(-Number(readFileSync(pidFile, "utf8")), "SIGKILL");
      expect((await running.done()).error.kind).toBe("crashed");
      const resumed = await runOn(session, "Again.");
      expect(resumed).toMatchObject({ status: "completed", sessionRef, usage: ONE_CALL });
      expect(resumed.sent).toContain(word);
      await session.setModel("another", "high");
      const switched = await runOn(session, "Once more.");
      expect(switched).toMatchObject({ status: "completed", sessionRef, sent: expect.stringContaining(word) });
      expect(switched.requests.at(-1).model).toBe("another");
      expect(switched.sent).toContain('"effort":"high"');
    });

    test("a resumed conversation gets a new appendSystemPrompt, once", async () => {
      const { run } = await rig(spec, { transport });
      const [first, second] = [newWord(), newWord()];
      const { sessionRef: resume } = await run("One.", {}, { appendSystemPrompt: first });
      const count = async (word) =>
        (await run("Next.", {}, { resume, appendSystemPrompt: word })).sent.split(word).length - 1;
      expect([await count(first), await count(second), await count(second)]).toEqual([1, 1, 1]);
    });
  });
}

for (const id of ["claude", "codex"]) {
  describe.skipIf(lacksVendor(id))(id, () => {
    test("a timeout is exit 124 of the command", async () => {
      const args = ["run", id, script({ hang: true }), "--scripted", "--timeout", "1", "--json"];
      const { exitCode, stdout } = await reinsCommand(args);
      expect([exitCode, JSON.parse(stdout).status]).toEqual([124, "timeout"]);
    });

    test("lists its models, and refuses an effort that the model lacks before anything is sent", async () => {
      const { reins, run, model } = await rig(specOf(id), { model: undefined });
      const models = await reins.models(id);
      expect(models.filter(({ isDefault }) => isDefault)).toMatchObject([
        { efforts: expect.arrayContaining(["high"]) },
      ]);
      const { id: named, efforts } = models.at(-1);
      await expect(run("Hello.", {}, { model: named, effort: "minimal" })).rejects.toMatchObject({
        code: "unsupported-option",
        supported: efforts,
      });
      expect(model.requests).toEqual([]);
    });

    test("without a plan, the limits are not available, and the reason is given", async () => {
      const { reins } = await rig(specOf(id), { apiKey: undefined, baseUrl: undefined });
      const [limits] = [await reins.usageLimits(id)].flat();
      expect(limits).toMatchObject({
        supported: true,
        available: false,
        reason: expect.stringMatching(/logged in|authentication/),
      });
    });
  });
}

test.for(["codex", "gemini", "grok", "droid"])(
  "on %s, like runs of two programs send the same request",
  async (id, { skip }) => {
    skip(lacksVendor(id));
    const { cwd, model } = await rig(specOf(id));
    const args = [
      "run",
      id,
      "--base-url",
      model.url,
      "--api-key-env",
      "KEY",
      "--model",
      specOf(id).verify.model ?? "scripted",
      ...["--permission", "edit", "Hi"],
    ];
    const env = { HOME: scratch(), KEY: "dummy-key" };
    async function request() {
      model.requests.length = 0;
      await reinsCommand(args, { cwd, env });
      const { tools, systemInstruction, messages, contents, input, instructions } = model.requests.findLast(
        ({ body }) => body.tools,
      ).body;
      const prompt = [tools, systemInstruction, instructions, messages, contents, input];
      // A message's id is no part of what a provider caches, and Gemini lists its built-in skills in any order.
      return JSON.stringify(prompt, (key, value) => (key === "id" ? undefined : value), 1)
        .replace(/<available_skills>.*?<\/available_skills>/g, "")
        .split(/\n|\\n/);
    }
    expect(await request()).toEqual(await request());
  },
);
