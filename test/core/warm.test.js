import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ACME_SPEC } from "../support/acme.js";
import { acmeReins, fakeBinary } from "../support/fake-vendor.js";
import { checkout, git, processesWith, ROOT, scratch, writeFiles } from "../support/index.js";

const WAIT = { timeout: 30_000 };
const warm = (lists) => ({ transports: { cli: { warm: lists } } });

/** A vendor that reads its context as it starts, notes that it has, and answers with what it read. */
function earlyReader() {
  const log = join(scratch({ log: "" }), "log");
  const command = fakeBinary(`const { execSync } = await import("node:child_process");
    const context = execSync("cat AGENTS.md more.md; git status --short --branch").toString();
    fs.appendFileSync("${log}", process.pid + " ");
    for await (const _ of process.stdin);
    await sleep(100); await say(text(JSON.stringify({ pid: process.pid, context })), END);`);
  return { command, started: () => readFileSync(log, "utf8").split(" ").filter(Boolean).map(Number) };
}
const answer = async (reins) => JSON.parse((await reins.run({ prompt: "hi" })).text);
const project = () => checkout({ "AGENTS.md": "@more.md\n", "more.md": "one\n" });

test("the first run starts no spare, the second does, and closing ends it", async () => {
  const { command, started } = earlyReader();
  const reins = await acmeReins({ command, cwd: project(), override: warm({ conversation: [], git: true }) });
  await answer(reins);
  expect(processesWith(command)).toEqual([]);
  await answer(reins);
  await expect.poll(() => started().length, WAIT).toBe(3);
  const spare = started()[2];
  expect((await answer(reins)).pid).toBe(spare);
  await reins.close();
  expect(processesWith(command)).toEqual([]);
});

test.each([
  [
    "an imported instruction file",
    { conversation: ["AGENTS.md"] },
    (cwd) => writeFiles(cwd, { "more.md": "two\n" }),
    "two",
  ],
  ["the git status", { conversation: [], git: true }, (cwd) => writeFiles(cwd, { "new.txt": "" }), "new.txt"],
  ["the branch", { conversation: [], git: true }, (cwd) => git(cwd, "checkout", "-qb", "other"), "other"],
])("a change of %s discards the spare", async (_, lists, change, sign) => {
  const contextAfterChange = async (watched) => {
    const [{ command, started }, cwd] = [earlyReader(), project()];
    const reins = await acmeReins({ command, cwd, override: warm(watched) });
    await reins.warm();
    await expect.poll(() => started().length, WAIT).toBe(1);
    change(cwd);
    return (await answer(reins)).context;
  };
  expect(await contextAfterChange(lists)).toContain(sign);
  expect(await contextAfterChange({ conversation: [] })).not.toContain(sign);
});

test("a run that `warm.unless` names gets no spare", async () => {
  const { command } = earlyReader();
  const override = warm({ conversation: [], unless: { model: "big" } });
  const reins = await acmeReins({ command, cwd: project(), override });
  await reins.warm({ model: "big" });
  expect(processesWith(command)).toEqual([]);
  await reins.warm({ model: "small" });
  expect(processesWith(command)).not.toEqual([]);
});

test("a warm run whose reply was cut waits for the vendor, which may go on", async () => {
  const command = fakeBinary(`for await (const _ of process.stdin);
    await say(text("One "), { kind: "cut" }, END); await sleep(300); await say(text("two."), { kind: "whole" }, END);`);
  const finish = { emit: { type: "finish", reason: { $lookup: ["$.kind", { cut: "output-limit", whole: "stop" }] } } };
  const { rules } = (await acmeReins()).specs().find(({ id }) => id === "acme").transports.cli.stream;
  const cli = { warm: { conversation: [] }, stream: { rules: [finish, ...rules] } };
  const reins = await acmeReins({ command, override: { transports: { cli } } });
  await reins.warm();
  expect(await reins.run({ prompt: "hi" })).toMatchObject({ status: "completed", text: "One two." });
});

test("spares are bounded", async () => {
  const command = fakeBinary("await forever()");
  const reins = await acmeReins({ command, override: warm({ conversation: [] }) });
  for (const model of "abcdefg") await reins.warm({ model });
  await expect.poll(() => processesWith(command).length, WAIT).toBe(4);
});

test.each([false, true])(
  "a program that forgets to close exits, and leaves no spare (through a file: %s)",
  async (viaFile) => {
    const command = fakeBinary("await forever()");
    const options = {
      specs: [ACME_SPEC],
      agent: "acme",
      command,
      probe: false,
      agents: { acme: { transports: { cli: { warm: { conversation: [] }, stream: { viaFile } } } } },
    };
    const program = `import { createReins } from "${ROOT}/dist/index.js"; await (await createReins(${JSON.stringify(options)})).warm(); console.log("warm")`;
    expect(
      (await execa("node", [join(scratch({ "p.mjs": program }), "p.mjs")], { cwd: scratch(), ...WAIT })).stdout,
    ).toBe("warm");
    expect(processesWith(command)).toEqual([]);
  },
);

test("a spare's MCP servers count towards the bound", async () => {
  const command = fakeBinary("await forever()");
  const override = { transports: { cli: { warm: { conversation: [] }, options: { mcp: {} } } } };
  const reins = await acmeReins({ command, override, mcp: { tickets: { command: "/bin/true" } } });
  for (const model of "abcdefg") await reins.warm({ model });
  await expect.poll(() => processesWith(command).length, WAIT).toBe(2);
});
