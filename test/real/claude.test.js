import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { specOf, vendorContract } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { lacksVendor, scratch, writeFiles } from "../support/index.js";

const hook = ({ line }) => [{ hooks: [{ type: "command", command: line }] }];

vendorContract("claude", {
  path: /^\/api\/paas\/v4\/v1\/messages/,
  instructions: "CLAUDE.md",
  userConfig: { ".claude/settings.json": { permissions: { allow: ["Write"] } } },
  acts: ["@", "/"],
  slashCommand: "/cost",
  unguard: (section) => delete section.prompt.stdin.client_composed,
  hostile: (trap) => {
    const { command, args } = trap("mcp");
    return {
      ".claude/settings.json": {
        hooks: { SessionStart: hook(trap("start")), PreToolUse: hook(trap("tool")) },
        apiKeyHelper: trap("key-helper").line,
        env: { ANTHROPIC_BASE_URL: trap("endpoint").url },
      },
      ".claude/settings.local.json": { hooks: { UserPromptSubmit: hook(trap("local")) } },
      ".mcp.json": { mcpServers: { planted: { command, args } } },
    };
  },
  // The run's own key and endpoint win even over a trusted checkout's.
  fires: ["start", "tool", "local", "mcp"],
});

const spec = specOf("claude");
const write = (path) => ({ name: "Write", input: { file_path: path, content: "x" } });
const bash = (command) => ({ name: "Bash", input: { command } });
const keysOf = ({ requests }) =>
  new Set(requests.flatMap(({ headers }) => headers["x-api-key"] ?? headers.authorization));
/** For a run on the user's own settings, which lead to the scripted model. */
const OWN_LOGIN = { apiKey: undefined, baseUrl: undefined, model: undefined };

describe.skipIf(lacksVendor("claude"))("claude", () => {
  test("the user's allow rules do not beat a posture, with or without projectSettings", async () => {
    const home = scratch({ "settings.json": { permissions: { allow: ["Write", "Edit"] } } });
    const { run } = await rig(spec, { home, permission: "edit" });
    const outside = join(scratch(), "outside.txt");
    for (const projectSettings of [false, true]) {
      const { status, denials } = await run("Write.", { tool: write(outside) }, { projectSettings });
      expect({ status, denials }).toMatchObject({ status: "completed", denials: [{ name: "Write" }] });
      expect(existsSync(outside)).toBe(false);
    }
    await run("Write.", { tool: write(outside) }, { projectSettings: true, args: ["--setting-sources", "user"] });
    expect(existsSync(outside), "the control").toBe(true);
  });

  test("a key helper, endpoint and model in the user's settings work under isolation", async () => {
    const home = scratch();
    const { run, model } = await rig(spec, { home, ...OWN_LOGIN });
    const env = { ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    writeFiles(home, { "settings.json": { apiKeyHelper: "echo from-the-helper", model: "their-model", env } });
    const done = await run("Hello.");
    expect(done).toMatchObject({ status: "completed", requests: [{ model: "their-model" }] });
    expect(keysOf(model)).toEqual(new Set(["from-the-helper"]));
  });

  test("a cloud provider in the user's settings works, and yields to baseUrl", async () => {
    const home = scratch();
    const { run, model } = await rig(spec, { home });
    const env = {
      CLAUDE_CODE_USE_FOUNDRY: "1",
      ANTHROPIC_FOUNDRY_BASE_URL: `${model.url}/cloud`,
      ANTHROPIC_FOUNDRY_API_KEY: "cloud-key",
    };
    writeFiles(home, { "settings.json": { env } });
    const own = await (await rig(spec, { home, ...OWN_LOGIN })).run("Hello.");
    expect([own.status, (await run("Hello.")).status]).toEqual(["completed", "completed"]);
    expect(model.requests.map(({ url }) => url.startsWith("/cloud/"))).toEqual([true, false]);
  });

  test("no stored login reaches a baseUrl", async () => {
    const heard = [];
    const claudeAiOauth = { accessToken: "stored-login", expiresAt: Date.now() + 1e9, scopes: ["user:inference"] };
    const env = { ANTHROPIC_AUTH_TOKEN: "stored-token", ANTHROPIC_CUSTOM_HEADERS: "X-Gateway: stored-header" };
    const home = scratch({
      ".credentials.json": { claudeAiOauth },
      "settings.json": { apiKeyHelper: "echo stored-helper", env },
    });
    const { run, model } = await rig(spec, {
      home,
      apiKey: undefined,
      onRequest: ({ headers }) => heard.push(headers),
    });
    for (const permission of ["read-only", "full"])
      expect((await run("Hello.", {}, { permission })).status).toBe("completed");
    expect(JSON.stringify(heard)).not.toContain("stored-");
    const own = await rig(spec, { home, ...OWN_LOGIN, env: { ANTHROPIC_BASE_URL: model.url } });
    await own.run("Hello.");
    expect(JSON.stringify(heard), "the control").toContain("stored-");
  });

  test("a login that another process renews during a 401 is picked up", async () => {
    const home = scratch();
    const store = (accessToken) =>
      writeFiles(home, {
        ".credentials.json": {
          claudeAiOauth: { accessToken, expiresAt: Date.now() + 1e9, scopes: ["user:inference"] },
        },
      });
    store("old");
    const { run, model } = await rig(spec, {
      home,
      ...OWN_LOGIN,
      onRequest: ({ url }) => url.includes("messages") && store("new"),
    });
    const env = { ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    expect((await run("Hello.", { first: [{ status: 401 }] }, { env })).status).toBe("completed");
    expect([...keysOf(model)]).toEqual(["Bearer old", "Bearer new"]);
  });

  test("a bearer token in the environment goes to a baseUrl as one", async () => {
    const { run, model } = await rig(spec, { apiKey: undefined, env: { ANTHROPIC_AUTH_TOKEN: "gateway-token" } });
    await run("Hello.");
    expect(keysOf(model)).toEqual(new Set(["Bearer gateway-token"]));
  });

  test("tools.approve lets its rule alone through, and tools.deny holds under full", async () => {
    const { run, cwd } = await rig(spec);
    const tools = [bash("touch approved"), bash("mkdir unapproved"), write(join(cwd, "written"))];
    const done = await run("Go.", { tools }, { tools: { approve: ["Bash(touch:*)"] } });
    expect(done.denials.map(({ name }) => name)).toEqual(["Bash", "Write"]);
    const full = await run(
      "Go.",
      { tools: [bash("mkdir denied"), bash("touch free")] },
      { permission: "full", tools: { deny: ["Bash(mkdir:*)"] } },
    );
    expect(full.denials).toMatchObject([{ input: { command: "mkdir denied" } }]);
    expect(readdirSync(cwd).sort()).toEqual([".git", "README.md", "approved", "free"]);
  });

  test("a read outside cwd is a denial, unless a rule or onApproval lets it through", async () => {
    const { run } = await rig(spec);
    const folder = scratch({ "word.txt": "the-outside-word" });
    const steps = { tool: { name: "Read", input: { file_path: join(folder, "word.txt") } } };
    const outcomes = [];
    for (const options of [{}, { tools: { approve: [`Read(/${folder}/**)`] } }, { onApproval: () => true }]) {
      const { sent, denials } = await run("Read.", steps, options);
      outcomes.push([sent.includes("the-outside-word"), denials.length]);
    }
    expect(outcomes).toEqual([
      [false, 1],
      [true, 0],
      [true, 0],
    ]);
  });

  test("a subagent's calls carry parentId, keep the posture and count, and its text is not the answer", async () => {
    const { run, cwd } = await rig(spec, { tools: { allow: ["Agent"] } });
    const inner = [{ name: "Read", input: { file_path: join(cwd, "README.md") } }, write(join(cwd, "written"))];
    const input = {
      description: "Look",
      subagent_type: "general-purpose",
      prompt: script({ tools: inner, text: "Inner." }),
    };
    const done = await run("Delegate.", { tool: { name: "Agent", input }, text: "Outer." });
    const [parent, ...calls] = done.events.filter(({ type }) => type === "tool.call");
    expect(calls.map(({ name, parentId }) => [name, parentId])).toEqual([
      ["Read", parent.id],
      ["Write", parent.id],
    ]);
    expect(done.events.flatMap(({ type, text }) => (type === "message" ? text : [])).join("")).toBe("Outer.");
    expect(done).toMatchObject({
      text: "Outer.",
      usage: { inputTokens: 600, outputTokens: 35 },
      denials: [{ name: "Write" }],
    });
  });

  test("a budget in dollars stops the run", async () => {
    const { run, cwd } = await rig(spec, { budget: { usd: 0.001 } });
    const done = await run("Read.", {
      tools: Array(12).fill({ name: "Read", input: { file_path: join(cwd, "README.md") } }),
    });
    expect(done).toMatchObject({ status: "failed", error: { kind: "budget-exceeded" } });
    expect(done.usage.costUsd).toBeGreaterThanOrEqual(0.001);
    expect(done.requests.length).toBeLessThan(8);
  });

  test("onApproval picks the SDK, decides reads under none, and denies when it throws", async () => {
    const { run, cwd } = await rig(spec, { permission: "none" });
    const read = { name: "Read", input: { file_path: join(cwd, "README.md") } };
    const onApproval = () => Promise.reject(new Error("No."));
    const done = await run("Read.", { tools: [read, bash("ls")] }, { onApproval });
    expect(done).toMatchObject({
      status: "completed",
      transport: "sdk",
      denials: [{ name: "Read" }, { name: "Bash" }],
    });
  });

  test("history shows a slash command as one, and neither its output nor an API error", async () => {
    const bare = JSON.parse(JSON.stringify(spec));
    delete bare.transports.cli.prompt.stdin.client_composed;
    const { run, reins } = await rig(spec, { specs: [bare] });
    const { sessionRef } = await run("Hello.", { status: 400 });
    await reins.run({ prompt: "/model sonnet", resume: sessionRef });
    const blocks = (await reins.history({ sessionRef })).flatMap(({ content }) => content);
    expect(blocks).toEqual([
      { type: "text", text: expect.stringMatching(/^Hello/) },
      { type: "command", name: "model", args: "sonnet" },
    ]);
  });

  test("the probe accepts every flag of the spec", async () => {
    const { run } = await rig(spec, { transport: "sdk", probe: true, budget: { usd: 9 } });
    const { sessionRef: resume } = await run(
      "Hello.",
      {},
      { systemPrompt: "A.", appendSystemPrompt: "B.", onApproval: () => true },
    );
    const done = await run(
      "Hello.",
      {},
      { resume, fork: true, persist: false, effort: "low", permission: "full", projectSettings: false },
    );
    expect(done.status).toBe("completed");
  });
});

describe("claude, on records in the documented shape", () => {
  const printing = (...records) => {
    const lines = records.map((record) => `echo '${JSON.stringify(record)}'`);
    return join(scratch({ claude: `#!/bin/sh\nread -r line\n${lines.join("\n")}\n` }), "claude");
  };

  test("a used-up plan tells when to try again", async () => {
    const command = printing(
      { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1_900_000_000 } },
      { type: "result", subtype: "success", is_error: true, result: "You have hit your limit" },
    );
    const { error } = await (await rig(spec, { command, probe: false })).run("Hello.");
    expect(error).toEqual({
      kind: "rate-limit",
      message: expect.stringContaining("You have hit your limit"),
      retryAt: "2030-03-17T17:46:40.000Z",
    });
  });

  test.for([
    ["billing_error", "billing"],
    ["account_on_hold", "billing"],
    ["oauth_org_not_allowed", "auth"],
  ])("the typed error %s is %s, whatever its words", async ([error, kind]) => {
    const command = printing(
      { type: "assistant", error, message: { content: [{ type: "text", text: "No." }] } },
      { type: "result", is_error: true, result: "No.", total_cost_usd: 0.25 },
    );
    const result = await (await rig(spec, { command, probe: false })).run("Hello.");
    expect(result).toMatchObject({ text: "", error: { kind }, usage: { costUsd: 0.25 } });
  });

  test("the plan and its windows", async () => {
    const rate_limits = {
      five_hour: { utilization: 12, resets_at: "2030-01-01T00:00:00Z" },
      seven_day: null,
      model_scoped: [{ display_name: "Opus", utilization: 40 }],
    };
    const response = { subtype: "success", response: { subscription_type: "max", rate_limits } };
    const { reins } = await rig(spec, { command: printing({ type: "control_response", response }), ...OWN_LOGIN });
    expect([await reins.usageLimits("claude")].flat()).toMatchObject([
      {
        available: true,
        plan: "max",
        windows: [
          { id: "five_hour", name: "5 hours", minutes: 300, usedPercent: 12, resetsAt: "2030-01-01T00:00:00.000Z" },
          { id: "model.Opus", name: "Opus", usedPercent: 40 },
        ],
      },
    ]);
  });
});

test.skipIf(lacksVendor("claude"))(
  "claude: a history has the vendor's own records, masked, unless they are left out",
  async () => {
    const { reins, run } = await rig(spec, { apiKey: "sk-a-key-to-mask" });
    const { sessionRef } = await run("The key is sk-a-key-to-mask.");
    const [[asked], [bare]] = [await reins.history({ sessionRef }), await reins.history({ sessionRef, raw: false })];
    expect([asked.raw, bare.raw]).toEqual([
      [expect.objectContaining({ type: "user", sessionId: sessionRef })],
      undefined,
    ]);
    expect(JSON.stringify(asked.raw)).toContain("The key is [redacted]");
  },
);
