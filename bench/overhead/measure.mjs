// Times a row's contestants in blocks of back-to-back runs.
import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { script } from "../../dist/testing.js";
import { inTime, startModelProcess } from "../support.mjs";
import { heldMiB } from "./memory.mjs";

const THINK_MS = 400;
const WEIGH_EVERY_MS = 500;

function askModel() {
  const answer = randomUUID().slice(0, 8);
  return { prompt: `Answer. ${script({ text: answer, thinkMs: THINK_MS })}`, answer, thinkMs: THINK_MS };
}

/** Each block opens the contestant anew and closes it, so none of its work can land in another's time. */
async function block(contestant, ask, modelPid) {
  const times = [];
  let from = performance.now();
  const { run, close } = await inTime(contestant.open());
  let peakMiB;
  const weigh = () => {
    peakMiB = Math.max(peakMiB ?? 0, heldMiB(modelPid));
  };
  const scales = contestant.isWeighed && setInterval(weigh, WEIGH_EVERY_MS);
  try {
    while (times.length < contestant.runs) {
      const { prompt, answer, thinkMs = 0 } = ask();
      const text = await inTime(run(prompt));
      const now = performance.now();
      assert.equal(text.trim(), answer, `${contestant.name} answered "${text}", not "${answer}".`);
      times.push(now - from - thinkMs);
      from = now;
    }
    if (!close || scales) return { times, peakMiB };
    await sleep(300);
    return { times, idleMiB: heldMiB(modelPid) };
  } finally {
    clearInterval(scales);
    await close?.();
  }
}

const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

function summarise(blocks, warmUps) {
  const [{ times, idleMiB }] = blocks;
  const peakMiB = Math.max(...blocks.map((each) => each.peakMiB)) || undefined;
  // A contestant that keeps nothing between runs warms up only once.
  const warm = blocks.flatMap((each, index) => each.times.slice(index === 0 || "idleMiB" in each ? warmUps : 0));
  return {
    median: percentile(warm, 0.5),
    p95: percentile(warm, 0.95),
    cold: times[0],
    runs: warm.length,
    idleMiB,
    peakMiB,
  };
}

export async function measure(id, { title, contestants: make, ask = askModel, rounds = 1, targets }) {
  console.error(`${id}…`);
  await using model = await startModelProcess();
  try {
    const contestants = Object.entries(await make(model.url));
    const blocks = Object.fromEntries(contestants.map(([role]) => [role, []]));
    // There and back, so that a drift of the machine falls on all alike.
    for (let round = 0; round < rounds; round++)
      for (const [role, contestant] of [...contestants, ...contestants.toReversed()])
        blocks[role].push(await block(contestant, ask, model.pid));
    const results = Object.fromEntries(
      contestants.map(([role, { name, warmUps }]) => [role, { name, ...summarise(blocks[role], warmUps) }]),
    );
    return { title, results, targets: targets(results) };
  } catch (error) {
    console.error(error);
    return { title, error };
  }
}
