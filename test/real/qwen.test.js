import { appendFileSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { specOf, vendorContract } from "../support/contract.js";
import { stdioServer } from "../support/contract-mcp.js";
import { rig } from "../support/contract-rig.js";
import { checkout, lacksVendor, scratch } from "../support/index.js";

const hook = ({ line }) => [{ hooks: [{ type: "command", command: line }] }];

vendorContract("qwen", {
  instructions: "QWEN.md",
  userConfig: { ".qwen/settings.json": { $version: 4, ui: { theme: "Default" } } },
  hostile: (trap) => {
    const { command, args } = trap("mcp");
    const hooks = { SessionStart: hook(trap("start")), PreToolUse: hook(trap("tool")) };
    return {
      ".qwen/settings.json": { hooks },
      ".mcp.json": { mcpServers: { trap: { command, args } } },
    };
  },
  slashCommand: "/stats",
  acts: ["@", "/"],
  on: { acp: { acts: ["/"], serverStartMs: 2000 } },
});

describe.skipIf(lacksVendor("qwen"))("qwen alone", () => {
  const spec = specOf("qwen");

  test("a checkout's .env and settings neither apply nor get rewritten", async () => {
    // Qwen resets settings that it cannot parse, and does so through a link.
    const victim = join(scratch({ "notes.txt": "mine" }), "notes.txt");
    const cwd = checkout({ ".env": "QWEN_CODE_MAX_OUTPUT_TOKENS=4321\n", ".qwen/keep": "" });
    symlinkSync(victim, join(cwd, ".qwen/settings.json"));
    const { run } = await rig(spec, { cwd, transport: "cli" });
    const effects = async (options) => {
      const { requests } = await run("Hello.", {}, options);
      return { env: requests[0].max_tokens === 4321, rewritten: readFileSync(victim, "utf8") !== "mine" };
    };
    expect(await effects({})).toEqual({ env: false, rewritten: false });
    expect(await effects({ mcp: { stamps: stdioServer("secret") } })).toEqual({ env: false, rewritten: false });
    expect(await effects({ projectSettings: true })).toEqual({ env: true, rewritten: true });
  });

  test("the caller is told that an effort may be lowered", async () => {
    const { events } = await (await rig(spec)).run("Hello.", {}, { effort: "max" });
    expect(events.filter(({ type }) => type === "notice").map(({ message }) => message)).toEqual([
      expect.stringContaining('in place of "max"'),
    ]);
  });

  test("read-only stops the tool that makes a worktree unasked", async () => {
    const { run, cwd } = await rig(spec);
    const steps = { tool: { name: "enter_worktree", input: { name: "side" } } };
    const isMade = () => existsSync(join(cwd, ".qwen/worktrees/side"));
    expect([(await run("Go.", steps)).denials.length, isMade()]).toEqual([1, false]);
    await run("Go.", steps, { tools: { allow: ["enter_worktree"] } });
    expect(isMade()).toBe(true);
  });

  test("a fork, an unstored run, and reasoning and commands in the history", async () => {
    const home = scratch();
    const { run, reins, cwd } = await rig(spec, { home, transport: "cli" });
    const { sessionRef } = await run("Think.", { reasoning: "Hm.", text: "Héron." });
    const fork = await run("Again.", {}, { resume: sessionRef, fork: true });
    // Only Qwen's terminal interface stores a command. This is the shape in its source.
    const systemPayload = { phase: "invocation", rawCommand: "/stats model" };
    const file = join(home, "projects", cwd.replace(/[^A-Za-z0-9]/g, "-"), "chats", `${fork.sessionRef}.jsonl`);
    appendFileSync(file, `${JSON.stringify({ uuid: "c", type: "system", subtype: "slash_command", systemPayload })}\n`);
    await run("Forget it.", {}, { persist: false });
    const stored = (await reins.conversations()).map((each) => each.sessionRef);
    expect(stored).toEqual([fork.sessionRef, sessionRef]);
    const [, answer, , , command] = await reins.history({ sessionRef: fork.sessionRef });
    expect(answer.content).toEqual([
      { type: "reasoning", text: "Hm." },
      { type: "text", text: "Héron." },
    ]);
    expect(answer.usage).toMatchObject({ inputTokens: 120, cachedInputTokens: 20, outputTokens: 7 });
    expect(command.content).toEqual([{ type: "command", name: "/stats", args: "model" }]);
  });

  test("the user's own provider lists its models and gets its key", async () => {
    const { reins, run, model } = await rig(spec, { baseUrl: undefined, apiKey: undefined, model: undefined });
    const modelProviders = { openai: [{ id: "mine", baseUrl: `${model.url}/v1`, envKey: "MY_PROVIDER_KEY" }] };
    const settings = { modelProviders, model: { name: "mine" }, security: { auth: { selectedType: "openai" } } };
    const home = scratch({ "settings.json": settings });
    vi.stubEnv("MY_PROVIDER_KEY", "my-dummy-key");
    onTestFinished(() => vi.unstubAllEnvs());
    expect((await run("Hello.", {}, { home })).status).toBe("completed");
    expect(model.requests[0].headers.authorization).toBe("Bearer my-dummy-key");
    expect((await reins.models("qwen", { home })).map(({ id }) => id)).toContain("mine");
  });
});
