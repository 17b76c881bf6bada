import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { script } from "../../src/testing/index.ts";
import { CLI, lacksProgram, lacksVendor, writeFiles } from "../support/index.js";
import { job, jsonLines, project, until } from "./support.js";

test("each job gets one result, which a second batch keeps and --retry replaces only where it failed", async () => {
  const jobs = [
    job("a"),
    job(2, "once b && fail '\\u001b[2Jbroken'"),
    job("c", "", { cwd: "sub", prompt: "say $PWD" }),
  ];
  const it = project(jobs, { "sub/file": "" });
  const first = await it.batch("--concurrency", "1", "--max-queue", "0");
  expect(first.exitCode).toBe(1);
  expect(it.results()).toMatchObject([
    { id: "a", status: "completed", text: "a", agent: "shelly", usage: { totalTokens: 11 }, format: 1 },
    { id: 2, status: "failed" },
    { id: "c", text: join(it.cwd, "sub") },
  ]);
  expect(first.stderr).toMatch(/^completed +a .*\nfailed +2 .*broken\ncompleted +c /);
  expect(first.stdout).toMatch(/shelly +2 +1 +20 in, 2 out.*\n2 +failed +broken/s);
  expect(first.stdout + first.stderr).not.toContain("\x1b");

  const before = it.read("out.jsonl");
  const second = await it.batch("--json");
  expect(JSON.parse(second.stdout)).toMatchObject({ jobs: 3, unfinished: 0, statuses: { completed: 2, failed: 1 } });
  expect(it.read("out.jsonl")).toBe(before);

  expect((await it.batch("--retry")).exitCode).toBe(0);
  expect(it.statuses()).toEqual(["2 completed", "a completed", "c completed"]);
  expect(it.marks()).toEqual(["2", "2", "a"]);
  expect(readdirSync(it.cwd).sort()).toEqual(["jobs.jsonl", "out.jsonl", "sub"]);
});

test.each(["SIGKILL", "SIGINT"])(
  "after %s it does the rest, and reports the job that could change files",
  async (signal) => {
    const it = project([
      job("done"),
      job("reader", "hold"),
      job("writer", "hold", { permission: "edit" }),
      job("later"),
    ]);
    const first = it.batch("--concurrency", "2");
    await until(it.marks).toEqual(["done", "reader", "writer"]);
    expect((await it.batch()).stderr).toContain("Another reins batch is writing");
    first.kill(signal);
    expect((await first).exitCode).toBe(signal === "SIGINT" ? 130 : undefined);

    it.release();
    expect((await it.batch()).exitCode).toBe(1);
    expect(it.statuses()).toEqual(["done completed", "later completed", "reader completed", "writer interrupted"]);
    expect(it.marks()).toEqual(["done", "later", "reader", "reader", "writer"]);
  },
);

test("as many jobs run at once as --concurrency says", async () => {
  const it = project(Array.from({ length: 13 }, (_, id) => job(id, "hold")));
  const batch = it.batch("--concurrency", "12");
  await until(it.marks).toHaveLength(12);
  expect(it.marks()).not.toContain("12");
  it.release();
  expect(await batch).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining("Warning") });
  expect(it.results()).toHaveLength(13);
});

test("bad lines are named by number before anything starts", async () => {
  const it = project([
    job("a"),
    job("b", "", { agent: "shely" }),
    job("c", "", { modle: "x" }),
    job("d", "", { cwd: "gone" }),
  ]);
  const { exitCode, stderr } = await it.batch();
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/line 2: .*"shelly".*\n.*line 3: .*"model".*\n.*line 4: .*gone/);
  expect(it.marks()).toEqual([]);
});

test("a result is not passed off as the answer to a job that has changed", async () => {
  const it = project([job("a")]);
  await it.batch();
  it.setJobs([job("a", "", { prompt: "say new" })]);
  expect(await it.batch()).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/line 1: .*changed/) });
  expect(it.results()).toMatchObject([{ text: "a" }]);
  await it.batch("--retry");
  expect(it.results()).toMatchObject([{ text: "new" }]);
});

test("a spent budget leaves the other jobs for the next batch", async () => {
  const it = project([job("a"), job("b", "", { permission: "edit" }), job("c")]);
  const first = await it.batch("--concurrency", "1", "--budget-tokens", "5");
  expect(first).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/budget.*2 unfinished/s) });
  expect((await it.batch()).exitCode).toBe(0);
  expect(it.marks()).toEqual(["a", "b", "c"]);
});

test("a results file of format 1 is read, and deleting it starts over", async () => {
  const stored = { id: "a", status: "completed", text: "old", usage: {}, fingerprint: "a0022d6f338e46d8", format: 1 };
  const it = project([{ id: "a", agent: "shelly", prompt: "say new" }], { "out.jsonl": jsonLines([stored]) });
  expect((await it.batch()).exitCode).toBe(0);
  expect(it.results()).toEqual([stored]);

  rmSync(join(it.cwd, "out.jsonl"));
  writeFiles(it.cwd, { "out.jsonl.pending": jsonLines([{ id: "a", fingerprint: stored.fingerprint }]) });
  await it.batch();
  expect(it.results()).toMatchObject([{ text: "new" }]);
});

test.skipIf(lacksVendor("claude") || lacksVendor("codex"))(
  "one prompt goes to real Claude Code and Codex",
  async () => {
    const prompt = script({ text: '{"risk":"low"}' });
    const it = project([
      { id: "one", agent: "claude", prompt },
      { id: "two", agent: "codex", prompt, schema: { type: "object", properties: { risk: { type: "string" } } } },
    ]);
    expect((await it.batch("--scripted", "--concurrency", "1")).exitCode).toBe(0);
    expect(it.results()).toMatchObject([
      { id: "one", agent: "claude", text: '{"risk":"low"}', usage: { inputTokens: 120 } },
      { id: "two", agent: "codex", output: { risk: "low" } },
    ]);
  },
);

test.skipIf(lacksProgram("unshare")).each([
  ["the results", "/tmp"],
  ["the results and the temporary folder", "small"],
])("a full disk under %s stops the batch cleanly, and the same command finishes it", async (_, temp) => {
  const ids = Array.from({ length: 30 }, (_, id) => id);
  const it = project(
    ids.map((id) => job(id, "", { prompt: `say ${"x".repeat(5000)}` })),
    { "small/.keep": "" },
  );
  const batch = `node "${CLI}" batch jobs.jsonl --out small/out.jsonl`;
  const line = `mount -t tmpfs -o size=96k tmpfs small; TMPDIR=${temp === "small" ? "$PWD/small" : "$TMPDIR"} ${batch}; echo "exit $?" >&2
    cp small/out.jsonl first.jsonl; mount -o remount,size=16m small; ${batch}; cp small/out.jsonl out.jsonl`;
  const { stderr } = await execa("unshare", ["-rm", "sh", "-c", line], { cwd: it.cwd, env: it.env });
  expect(stderr).toMatch(/no space left.*Run the command again.*exit 1/s);
  expect(it.read("first.jsonl").endsWith("}\n")).toBe(true);
  expect(it.statuses()).toEqual(ids.map((id) => `${id} completed`).sort());
});
