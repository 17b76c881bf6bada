// Who meets whom, and what Reins has to reach.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createReins } from "../../dist/index.js";
import { script } from "../../dist/testing.js";
import { standIn } from "../stand-in.mjs";
import { CLI, checkout, KEY, outputOf } from "../support.mjs";
import { copiesRow } from "./copies.mjs";
import * as floors from "./floors.mjs";
import { launchOf } from "./launch.mjs";
import * as peers from "./peers.mjs";

const SLOW_RUNS = 4;
const STREAM_EVENTS = 200_000;

const contestant = (name, open, runs = 13, warmUps = 2) => ({ name, open, runs, warmUps });
/** It keeps nothing between runs, so contestants can take turns after each one, for a row's `rounds`. */
const oneOff = (name, open) => contestant(name, open, 1, 1);

async function openLibrary(options) {
  const reins = await createReins();
  async function run(prompt) {
    const { text, error } = await reins.run({ ...options, prompt });
    return error?.message ?? text;
  }
  return { run, close: reins.close };
}

function openCommand({ agent, model, baseUrl, cwd }) {
  const args = [CLI, "run", agent, "--model", model, "--base-url", baseUrl, "--api-key-env", "BENCH_KEY"];
  const env = { ...process.env, BENCH_KEY: KEY };
  return { run: (prompt) => outputOf({ command: process.execPath, args: [...args, prompt], env, cwd }) };
}

/** Gives `make` the options that put an agent on the scripted model, and the launch that they lead to. */
const on = (agent, make, extra) => async (baseUrl) => {
  const model = (await createReins()).specs().find(({ id }) => id === agent)?.verify?.model ?? "scripted";
  const options = { agent, baseUrl, apiKey: KEY, model, cwd: checkout(), ...extra };
  return make(await launchOf(options), options);
};

/** Reins has to take `times` times less than `other`. Each is `{ name, median }`. */
const less = (reins, other, times) => ({ against: other.name, reins: reins.median, other: other.median, times });

const acpRow = (agent, name) => ({
  title: `\`run()\` on ${name}`,
  contestants: on(agent, async (_, options) => {
    const launch = await launchOf({ ...options, transport: "acp" });
    return {
      reins: contestant("Reins", () => openLibrary(options), 9),
      peer: contestant("`acpx exec`", () => peers.acpx(launch), SLOW_RUNS),
      floor: contestant("By hand: a session opened ahead", () => floors.acpAhead(launch), 7),
    };
  }),
  targets: ({ reins, peer }) => [less(reins, peer, 10)],
});

const codexRow = (title, extra, name, open, targets) => ({
  title,
  contestants: on(
    "codex",
    (launch, options) => ({
      reins: contestant("Reins", () => openLibrary(options)),
      peer: contestant(name, () => open(launch)),
      floor: contestant("By hand: a thread started ahead", () => floors.codexAhead(launch)),
    }),
    extra,
  ),
  targets,
});

const nearFloor = ({ reins, floor }) => [less(reins, floor, 1 / 1.15)];

function inProgram(client, given) {
  const [program, env] = [join(import.meta.dirname, "once.mjs"), { ...process.env, GIVEN: JSON.stringify(given) }];
  return { run: (prompt) => outputOf({ command: process.execPath, args: [program, client, prompt], env }) };
}

const onceRow = (agent, name, sdk) => ({
  title: `A program that runs ${name} once`,
  rounds: 10,
  contestants: on(agent, (launch, options) => ({
    reins: oneOff("Reins", () => inProgram("reins", options)),
    peer: oneOff(sdk, () => inProgram(agent, launch)),
  })),
  targets: ({ reins, peer }) => [less(reins, peer, 1)],
});

const LOAD = { runs: 64, atOnce: 16, reads: 3, thinkMs: 100 };

function askForReads() {
  const { runs, atOnce, reads, thinkMs } = LOAD;
  const answer = randomUUID().slice(0, 8);
  const prompt = `Read. ${script({ steps: Array(reads).fill({ read: "README.md" }), text: answer, thinkMs })}`;
  return { prompt, answer, thinkMs: (runs / atOnce) * (reads + 1) * thinkMs };
}

/** A client whose one run is the whole load. */
function underLoad(name, open) {
  async function openLoaded() {
    const client = await open();
    async function run(prompt) {
      const answers = new Set();
      let left = LOAD.runs;
      const lane = async () => {
        while (left-- > 0) answers.add(await client.run(prompt));
      };
      await Promise.all(Array.from({ length: LOAD.atOnce }, lane));
      return [...answers].join(", ");
    }
    return { ...client, run };
  }
  return { ...contestant(name, openLoaded, 1, 0), isWeighed: true };
}

const loadRow = (agent, name, sdk, open, timesLessMemory, openFloor) => ({
  title: `${LOAD.runs} runs of ${LOAD.reads} reads on ${name}, ${LOAD.atOnce} at once`,
  ask: askForReads,
  contestants: on(agent, (launch, options) => ({
    reins: underLoad("Reins", () => openLibrary(options)),
    peer: underLoad(sdk, () => open(launch)),
    ...(openFloor && { floor: underLoad("By hand: threads on one process", () => openFloor(launch)) }),
  })),
  targets: ({ reins, peer }) => [
    less(reins, peer, 2),
    { against: `${sdk}, peak memory`, reins: reins.peakMiB, other: peer.peakMiB, times: timesLessMemory, unit: "MiB" },
  ],
});

const added = (whole, bare) => ({
  name: `${whole.name}, time added to the vendor's`,
  median: whole.median - bare.median,
});

export const ROWS = {
  claude: {
    title: "`run()` on Claude Code",
    contestants: on("claude", (launch, options) => ({
      reins: contestant("Reins", () => openLibrary(options)),
      peer: contestant("Agent SDK `query()`", () => peers.claudeSdk(launch)),
      spare: contestant("Agent SDK `startup()`", () => peers.claudeSdkStartup(launch)),
      floor: contestant("By hand: a process started ahead", () => floors.claudeAhead(launch)),
    })),
    targets: ({ reins, peer, spare }) => [less(reins, peer, 5), less(reins, spare, 1.25)],
  },
  codex: codexRow("`run()` on Codex", {}, "Codex SDK", peers.codexSdk, ({ reins, peer }) => [less(reins, peer, 3)]),
  "codex-ephemeral": codexRow(
    "`run()` on Codex, `persist: false`",
    { persist: false },
    "`ai-sdk-provider-codex-cli`",
    peers.codexProvider,
    nearFloor,
  ),
  "claude-once": onceRow("claude", "Claude Code", "Agent SDK"),
  "codex-once": onceRow("codex", "Codex", "Codex SDK"),
  "claude-load": loadRow("claude", "Claude Code", "Agent SDK", peers.claudeSdk, 1 / 1.25),
  "codex-load": loadRow("codex", "Codex", "Codex SDK", peers.codexSdk, 2, floors.codexShared),
  gemini: acpRow("gemini", "Gemini"),
  qwen: acpRow("qwen", "Qwen"),
  opencode: acpRow("opencode", "OpenCode"),
  kimi: acpRow("kimi", "Kimi"),
  "claude-command": {
    title: "`reins run claude`",
    rounds: 10,
    contestants: on("claude", async (launch, options) => {
      const headless = await peers.headless(launch, options);
      return {
        reins: oneOff("Reins", () => openCommand(options)),
        floor: oneOff("Bare vendor, Reins' flags", () => floors.claudeOnce(() => launch)),
        peer: oneOff("`headless`", () => headless),
        bare: oneOff("Bare vendor, `headless`' flags", () => floors.claudeOnce(headless.bare)),
      };
    }),
    targets: ({ reins, floor, peer, bare }) => [less(added(reins, floor), added(peer, bare), 2)],
  },
  "gemini-command": {
    title: "`reins run gemini`",
    rounds: 5,
    contestants: on("gemini", async (_, options) => {
      const launch = await launchOf({ ...options, transport: "acp" });
      return {
        reins: oneOff("Reins", () => openCommand(options)),
        peer: oneOff("`acpx exec`", () => peers.acpx(launch)),
        floor: oneOff("By hand: a process for each run", () => floors.acpOnce(launch)),
      };
    }),
    targets: nearFloor,
  },
  stream: {
    title: `Reading ${STREAM_EVENTS.toLocaleString("en")} records`,
    ask: () => ({ prompt: "~~~", answer: "3" }),
    rounds: 3,
    contestants() {
      const command = standIn(STREAM_EVENTS);
      const options = { agent: "claude", command, probe: false, cwd: checkout() };
      return {
        reins: contestant("Reins", () => openLibrary(options), 5),
        floor: contestant("By hand: split lines, parse JSON", () => floors.bareLoop(command), 5),
      };
    },
    targets: ({ reins, floor }) => [less(reins, floor, 0.5)],
  },
};

export const EDIT_ROWS = {
  copy: copiesRow(1, contestant, less),
  "copy-large": copiesRow(10, contestant, less),
};
