// Each option that a spec lists is seen to arrive at the model.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OptionName } from "../launch/choose.ts";
import { isAside } from "../testing/replies.ts";
import { type AgentOptions, EFFORTS } from "../types.ts";
import { isRecord, memoize } from "../util/objects.ts";
import {
  type Bench,
  type Check,
  demand,
  demandCompleted,
  holds,
  needsOption,
  newWord,
  type Trial,
  unlessRefused,
} from "./bench.ts";
import { firstTurn } from "./conversation.ts";
import { withServers } from "./policy.ts";
import { Unmet } from "./report.ts";

/** A grey square of 64 pixels, since some vendors refuse a smaller one. */
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwCIKMb3RD77SAA6VEEAoFAIBAIBAKBQCAQfA8G320AeXC6efoAAAAASUVORK5CYII=";
/** How PNG, JPEG and WebP begin in base64. A vendor may convert an image. */
const IMAGE_DATA = /iVBORw0KGgo|\/9j\/|UklGR/;

/** One run with all the options that do not disturb each other. */
const loadedTurn = memoize(async (bench: Bench) => {
  const { options = {}, instructions: [file] = [] } = bench.section;
  const words = {
    systemPrompt: newWord(),
    appendSystemPrompt: newWord(),
    instructions: newWord(),
    urlQuery: newWord(),
  };
  const cwd = join(bench.cwd, "../../loaded/package");
  await bench.prepare(cwd);
  if (file) {
    const path = join(cwd, file.endsWith("/") ? `${file}rule.md` : file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `The rule is ${words.instructions}.\n`);
  }
  const given: AgentOptions = {
    cwd,
    systemPrompt: options.systemPrompt && `Be ${words.systemPrompt}.`,
    appendSystemPrompt: options.appendSystemPrompt && `Also be ${words.appendSystemPrompt}.`,
    images: options.images && [{ data: Buffer.from(PNG, "base64") }],
    ...(options.urlQuery && { baseUrl: `${bench.given.baseUrl}?tag=${words.urlQuery}` }),
  };
  const trial = await bench.trial({}, given);
  demandCompleted(trial);
  return { trial, words };
});

function arrives(
  option: OptionName,
  isSeen: (trial: Trial, bench: Bench) => boolean,
  turn: (bench: Bench) => Promise<{ trial: Trial }> = firstTurn,
): Check {
  return async (bench) => {
    needsOption(bench, option);
    const { trial } = await turn(bench);
    demand(trial, isSeen(trial, bench), `${option} did not reach the model`);
    return "it reached the model";
  };
}

function wordArrives(option: "systemPrompt" | "appendSystemPrompt" | "urlQuery" | "instructions"): Check {
  return async (bench) => {
    if (option !== "instructions") needsOption(bench, option);
    else if (!bench.section.instructions) throw new Unmet("not offered", "the spec names no instruction file");
    const { trial, words } = await loadedTurn(bench);
    demand(trial, holds([trial.requests, trial.envelopes], words[option]), `${option} did not reach the model`);
    return "it reached the model";
  };
}

/** The fields in which the APIs take an effort. */
function effortIn(value: unknown): unknown[] {
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    /effort|think|reason/i.test(key) ? [inner] : effortIn(inner),
  );
}

const checkEffort: Check = async (bench) => {
  const levels = EFFORTS.filter((level) => bench.section.effort?.[level]);
  if (levels.length === 0) throw new Unmet("not offered", "the spec lists no effort");
  const model = bench.spec.verify?.effortModel ?? bench.given.model;
  const sent = new Map<string, string>();
  for (const effort of levels) {
    const trial = await bench.trial({}, { effort, model });
    demandCompleted(trial);
    const fields = JSON.stringify(effortIn(trial.requests.findLast((body) => !isAside(body))));
    const isAdmitted = trial.events.some((event) => event.type === "notice" && event.message.includes(effort));
    demand(
      trial,
      isAdmitted || !sent.has(fields),
      `${sent.get(fields)} and ${effort} both reach the model as ${fields}`,
    );
    demand(trial, fields !== "[]" || effort === "none", `${effort} did not reach the model`);
    sent.set(fields, effort);
  }
  return `${levels.join(", ")} reach the model in ${sent.size} forms`;
};

/** A server by hand, since the sandbox of the vendor need not show Reins' packages. */
const STDIO_SERVER = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "probe", version: "1" } },
    "tools/list": { tools: [{ name: "stamp", description: "Stamps.", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: process.argv[2] + process.env.STAMP }] },
    ping: {},
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

const checkMcp: Check = async (bench) => {
  const [program, argument, variable] = [join(bench.cwd, `${newWord()}.cjs`), newWord(), newWord()];
  writeFileSync(program, STDIO_SERVER);
  const mcp = { probe: { command: process.execPath, args: [program, argument], env: { STAMP: variable } } };
  const trial = await withServers(bench, [{ call: "stamp", server: "probe" }], { mcp });
  demand(trial, holds(trial.requests, argument + variable), "the result of the server's tool did not reach the model");
  return "a stdio server got its arguments and variables, and its tool was called";
};

const checkSchema: Check = async (bench) => {
  needsOption(bench, "schema");
  const name = newWord();
  const schema = {
    type: "object",
    properties: { [name]: { type: "number" } },
    required: [name],
    additionalProperties: false,
  };
  const trial = await unlessRefused(bench.trial({ text: JSON.stringify({ [name]: 1 }) }, { schema }));
  // The script in the prompt holds the name too, but with no type.
  const asked = JSON.stringify(trial.requests).replace(/[\\ ]|(?<=\\)n/g, "");
  demand(trial, asked.toLowerCase().includes(`"${name}":{"type":"number"`), "the schema did not reach the model");
  return "it reached the model";
};

export const OPTION_CHECKS: Record<string, Check> = {
  model: arrives("model", ({ requests, envelopes }, { given: { model = "" } }) => {
    const names = [...requests.map((body) => body.model), ...envelopes.map(({ url }) => url)];
    return holds(names, model.replace(/.*\//, ""));
  }),
  key: arrives("apiKey", ({ envelopes }, { given }) => envelopes.every((each) => holds(each, given.apiKey ?? ""))),
  effort: checkEffort,
  "system-prompt": wordArrives("systemPrompt"),
  async "append-system-prompt"(bench) {
    await wordArrives("appendSystemPrompt")(bench);
    // A spec may pass it on in one way beside a system prompt, and in another alone.
    const word = newWord();
    const alone = await bench.trial({}, { appendSystemPrompt: `Also be ${word}.` });
    demand(alone, holds(alone.requests, word), "appendSystemPrompt reached the model only beside systemPrompt");
    return "it reached the model";
  },
  instructions: wordArrives("instructions"),
  "url-query": wordArrives("urlQuery"),
  images: arrives("images", ({ requests }) => IMAGE_DATA.test(JSON.stringify(requests)), loadedTurn),
  schema: checkSchema,
  mcp: checkMcp,
};
