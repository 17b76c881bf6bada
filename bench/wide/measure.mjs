// Times one feature through its interfaces, at its size and at ten times that.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, inTime, scratch, writeFiles } from "../support.mjs";
import { INTERFACES } from "./interfaces.mjs";

async function measureOnce(through, input) {
  const { agent, apiKey, defaults = {}, specs = {}, cwd = scratch(), expected } = { ...input, ...input[through] };
  const home = scratch({ ".config/reins/config.yaml": { defaults }, peak: "" });
  writeFiles(join(home, ".config/reins/specs"), specs);
  const env = { ...process.env, HOME: home, BENCH_PEAK_FILE: join(home, "peak"), BENCH_KEY: apiKey, ...input.env };
  const preload = ["--require", join(import.meta.dirname, "peak.cjs")];
  const node = (args) => ({ command: process.execPath, args: [...preload, ...args], env, cwd });
  const reins = (args) => node([CLI, ...args, ...(apiKey ? ["--api-key-env", "BENCH_KEY"] : [])]);

  const from = performance.now();
  const got = await inTime(INTERFACES[through]({ node, reins, agent, apiKey, task: input.task }));
  const ms = performance.now() - from;
  assert.deepEqual(got, expected);
  return { ms, peakMiB: Math.max(...readFileSync(env.BENCH_PEAK_FILE, "utf8").split("\n")) / 1024 };
}

export async function measureWide({ title, size, through: all, make }, chosen) {
  const cells = all.filter((name) => chosen.includes(name)).map((through) => ({ title, through }));
  if (cells.length === 0) return [];
  console.error(`${title}…`);
  for (const [scale, times] of Object.entries({ small: 1, large: 10 })) {
    const input = await make(size * times);
    for (const cell of cells.filter(({ error }) => !error)) {
      cell[scale] = await measureOnce(cell.through, input).catch((error) => {
        console.error(`${cell.through}, ${scale}: ${error.message.slice(0, 1000)} ${error.cause ?? ""}`);
        cell.error = error;
      });
    }
    await input.close?.();
  }
  return cells;
}
