// The specs that the manual prints work as printed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createReins } from "../../src/index.ts";
import { ACME_BIN } from "../support/acme.js";
import { lacksProgram, ROOT, scratch } from "../support/index.js";

const blocksOf = (page) =>
  [...readFileSync(join(ROOT, page), "utf8").matchAll(/```yaml\n(.*?)```/gs)].map(([, block]) => block);

const STORING_AGENT = `#!/usr/bin/env node
const fs = require("fs"), send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
fs.mkdirSync(process.env.HOME + "/.acme/sessions", { recursive: true });
fs.writeFileSync(process.env.HOME + "/.acme/sessions/one", "");
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line), update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Hi." } };
  if (method === "session/prompt") send({ method: "session/update", params: { sessionId: "one", update } });
  send({ id, result: { protocolVersion: 1, sessionId: "one", stopReason: "end_turn" } });
});`;

async function run(text, options) {
  const reins = await createReins({ config: false, specs: [join(scratch({ "acme.yaml": text }), "acme.yaml")] });
  return reins.run({ agent: "acme", cwd: scratch(), probe: false, ...options }).finally(reins.close);
}

test("the tutorial's two blocks run as one file", async () => {
  const [first, second] = blocksOf("docs/adding-a-vendor.md");
  expect((await run(first + second, { prompt: "Hello", command: ACME_BIN })).status).toBe("completed");
});

test.skipIf(lacksProgram("bwrap"))(
  "the ACP example has at most 12 lines, and stores its state in the sandbox",
  async () => {
    const [text] = blocksOf("docs/acp.md");
    const HOME = scratch();
    const options = { prompt: "Hello", command: join(scratch({ acme: STORING_AGENT }), "acme"), env: { HOME } };
    expect(text.trim().split("\n").length).toBeLessThanOrEqual(12);
    expect(await run(text, options)).toMatchObject({ status: "completed", text: "Hi." });
    expect(readdirSync(join(HOME, ".acme/sessions"))).toEqual(["one"]);
  },
);
