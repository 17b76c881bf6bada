import { expect, onTestFinished, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { acmeReins, runFake } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

const KEY = "sk-0123456789abcdefghij";

test("raw does not give a key away in pieces", async () => {
  const body = `await say(...["Before. ", "It is ${KEY.slice(0, 9)}", "${KEY.slice(9, 15)}", "${KEY.slice(15)}."].map(text), END);`;
  const pieces = ({ ofType }) => ofType("message").map(({ raw }) => raw?.text ?? "");
  expect(pieces(await runFake(body)).join("")).toContain(KEY);
  expect(pieces(await runFake(body, { apiKey: KEY })).join("")).toBe("Before. ");
});

test("history and the list of conversations mask what events mask, a key of one run included", async () => {
  const home = scratch({ "s1.jsonl": JSON.stringify({ id: "s1", said: `${"x".repeat(70)}${KEY}` }) });
  const rules = [
    { emit: { type: "conversation", sessionRef: "$.id" } },
    { emit: { type: "entry", role: "user" } },
    { emit: { type: "message", text: "$.said" } },
  ];
  const reins = await acmeReins({
    body: 'await say(text("ok"), END)',
    override: { home: { default: home }, history: { path: "{home}/{sessionRef}.jsonl", rules } },
  });
  const first = async (messages) => {
    for await (const message of messages) return message;
  };
  const asked = { sessionRef: "s1" };
  const shown = async () =>
    [await reins.history(asked), await first(reins.messages(asked)), await reins.conversations()].map((each) =>
      JSON.stringify(each).includes("sk-01234"),
    );
  expect(await shown()).toEqual([true, true, true]);
  await reins.run({ prompt: "hi", apiKey: KEY });
  expect(await shown()).toEqual([false, false, false]);
});

test.each([
  ["another baseUrl", { baseUrl: "http://127.0.0.1:9" }, "none"],
  ["another address in env", { env: { ACME_BASE_URL: "http://127.0.0.1:9" } }, "none"],
  ["another baseUrl, with a key of its own", { baseUrl: "http://127.0.0.1:9", env: { ACME_API_KEY: "second" } }, "6"],
  ["the same endpoint", {}, String(KEY.length)],
])("a key in env, with a fallback to %s", async (_, attempt, expected) => {
  const body = `if (!process.argv.includes("spare")) await say({ type: "end", ok: false, reason: "429 rate limit" });
    else await say(text(String(process.env.ACME_API_KEY?.replace("no-key", "").length || "none")), END);`;
  const override = { env: { keys: ["ACME_API_KEY"] } };
  const fallback = [{ model: "spare", ...attempt }];
  expect((await runFake(body, { override, env: { ACME_API_KEY: KEY }, fallback })).text).toBe(expected);
});

test.each([
  ["claude", "Reed(.env)", /"Reed".*Did you mean "Read"/, "Read(.env)"],
  ["opencode", "Read(.env)", /"Read".*Did you mean "read"/, "read(.env)"],
  ["gemini", "Bash", /no tool of gemini. It has: read_file/, "run_shell_command(rm)"],
  ["claude", "Shell", /no tool of claude/, "mcp__tickets__close"],
])("on %s the rule %s is refused", async (agent, wrong, message, right) => {
  const reins = await createReins({ agent, command: "/bin/true", model: "m", sandbox: "external", cwd: scratch() });
  onTestFinished(reins.close);
  await expect(reins.dryRun({ tools: { deny: [wrong] } })).rejects.toThrow(message);
  expect((await reins.dryRun({ tools: { deny: [right] } })).permission).toBe("read-only");
});
