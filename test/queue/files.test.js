import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readJobs } from "../../src/frontends/queue/jobs.ts";
import { Ledger } from "../../src/frontends/queue/ledger.ts";
import { canChange } from "../../src/frontends/queue/outcome.ts";
import { pauseAfter } from "../../src/frontends/queue/worker.ts";
import { scratch } from "../support/index.js";
import { jsonLines } from "./support.js";

const fileOf = (content) => join(scratch({ file: content }), "file");
const read = (content, flags) => readJobs(fileOf(content), flags);

describe("a job list", () => {
  test("reads the same with a BOM, any line ending and blank lines", () => {
    const prompts = fc.array(
      fc.string({ unit: "binary" }).map((text) => `é\u2028${text}`),
      { minLength: 1 },
    );
    const ending = fc.constantFrom("\n", "\r\n", "\r", "\n \t\n", " \r\n\r\n", "\n\uFEFF");
    fc.assert(
      fc.property(prompts, ending, fc.constantFrom("", "\uFEFF"), (given, end, bom) => {
        const text = bom + given.map((prompt, id) => JSON.stringify({ id, prompt })).join(end);
        expect(read(text).map(({ options }) => options.prompt)).toEqual(given);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test.each([
    ['{"id": "b", "prompt": "x",}', /line 3: This is not JSON/],
    ['[{"id": "b", "prompt": "x"}]', /line 3: This is not an object/],
    ['{"prompt": "x"}', /line 3: .*"id"/],
    ['{"id": 9007199254740993, "prompt": "x"}', /line 3: .*"id"/],
    ['{"id": "b", "prompt": " "}', /line 3: .*"prompt"/],
    ['{"id": "1", "prompt": "x"}', /line 3: .*already used on line 1/],
    ["x\n".repeat(1000), /line 22: .*\nThere is more from line 23 on/],
  ])("names what is wrong with %.30s", (line, message) => {
    expect(() => read(`{"id": 1, "prompt": "x"}\n\n${line}`)).toThrow(message);
  });

  test("gives a job the same fingerprint until something changes that shapes its answer", () => {
    const fingerprint = (fields, flags) => read(jsonLines([{ id: 1, ...fields }]), flags)[0].fingerprint;
    const plain = fingerprint({ prompt: "x", model: "m" });
    expect(fingerprint({ model: "m", prompt: "x", effort: null, timeoutMs: 5, apiKey: "k" })).toBe(plain);
    expect(fingerprint({ prompt: "x" }, { model: "m" })).toBe(plain);
    for (const flags of [{ scripted: true }, { agent: "a" }, { cwd: "other" }]) {
      expect(fingerprint({ prompt: "x", model: "m" }, flags)).not.toBe(plain);
    }
  });
});

describe("a results file", () => {
  const record = (ledger, id) => ledger.record({ id, fingerprint: "f" }, { status: "completed", text: "€" });
  const idsIn = (path) =>
    readFileSync(path, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line.trim()).id);

  test("that is cut at any byte keeps its whole lines and takes more", async () => {
    const path = fileOf("");
    const first = await Ledger.open(path);
    for (const id of ["a", "b"]) record(first, id);
    await first.close();
    const bytes = readFileSync(path);
    for (let length = bytes.length / 2; length <= bytes.length; length++) {
      writeFileSync(path, bytes.subarray(0, length));
      const ledger = await Ledger.open(path);
      record(ledger, "c");
      await ledger.close();
      expect(idsIn(path)).toEqual(length >= bytes.length - 1 ? ["a", "b", "c"] : ["a", "c"]);
    }
  });

  const line = JSON.stringify({ id: "a", status: "completed", fingerprint: "f", format: 1 });

  test("that an editor has saved is read, and stays private when it is rewritten", async () => {
    const path = join(scratch(), "out");
    writeFileSync(path, `\uFEFF${line}\r\n\r\n${line.replace('"a"', '"b"')}`, { mode: 0o600 });
    const ledger = await Ledger.open(path);
    await ledger.forget([{ id: "b" }]);
    record(ledger, "c");
    await ledger.close();
    expect(idsIn(path)).toEqual(["a", "c"]);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test.each([
    ["a job list", '{"id":"a","prompt":"x"}'],
    ["notes", "my notes"],
    ["a later format", `${line.replace('"format":1', '"format":2')}\n`],
    ["damage in the middle", `{"id":"b","sta\n${line}`],
  ])("is refused, and left as it is, when it holds %s", async (_, content) => {
    const path = fileOf(content);
    await expect(Ledger.open(path)).rejects.toThrow(/line 1/);
    expect(readFileSync(path, "utf8")).toBe(content);
  });
});

test.each([
  [false, {}, {}, {}],
  [false, { permission: "read-only" }, { permission: "full" }, {}],
  [false, { agent: "b" }, {}, { agents: { a: { defaults: { permission: "edit" } } } }],
  [true, {}, { agent: "a" }, { agents: { a: { defaults: { permission: "edit" } } } }],
  [true, {}, { permission: "full" }, {}],
  [true, {}, { approve: ["Bash(make)"] }, {}],
  [true, {}, {}, { defaults: { mcp: { files: { command: "files" } } } }],
  [true, { fallback: [{ tools: { allow: ["Write"] } }] }, {}, {}],
])("canChange is %s for the job %j with the flags %j and the config %j", (expected, options, flags, config) => {
  expect(canChange(options, flags, { config })).toBe(expected);
});

test("a worker's pause doubles up to a limit, or lasts until the vendor takes requests again", () => {
  expect([1, 2, 3, 2000].map((strikes) => pauseAfter(strikes))).toEqual([2000, 4000, 8000, 300_000]);
  expect(pauseAfter(1, "2001-01-01T00:00:00Z")).toBe(2000);
  expect(pauseAfter(1, new Date(Date.now() + 3_600_000).toISOString())).toBeGreaterThan(3_000_000);
  expect(pauseAfter(1, "2999-01-01T00:00:00Z")).toBe(6 * 3_600_000);
});
