// What a run's first request costs in tokens: its size, and how much of it a provider's cache has from a like run.
import { createReins } from "../dist/index.js";
import { startModel } from "../dist/testing.js";
import { checkout, KEY, outputOf } from "./support.mjs";

export const CACHE_WAYS = {
  "Vendor's defaults": { permission: "full", projectSettings: true },
  Reins: {},
  "On a copy": { permission: "edit", workspace: "copy" },
  "With the bridge": { policy: { commands: ["git diff"] } },
};

const PROGRAM = `import { createReins } from ${JSON.stringify(import.meta.resolve("../dist/index.js"))};
  await using reins = await createReins();
  const { error } = await reins.run(JSON.parse(process.argv[1])).catch((error) => ({ error }));
  console.log(error?.code ?? error?.message ?? "");`;

/** In the order in which providers cache it. The id of a message is no part of what they cache. */
const promptOf = (body) =>
  JSON.stringify(
    [
      body.tools,
      body.system ?? body.instructions ?? body.systemInstruction,
      body.messages ?? body.input ?? body.contents,
    ],
    (key, value) => (key === "id" && typeof value === "string" ? undefined : value),
  );

/** The first request of a run in a process of its own. Side requests, such as for a title, are shorter. */
async function firstRequest(model, options) {
  model.requests.length = 0;
  const args = ["--input-type=module", "--eval", PROGRAM, JSON.stringify(options)];
  const problem = (await outputOf({ command: process.execPath, args })).trim();
  if (problem === "unsupported-option") return undefined;
  if (problem) throw new Error(`${options.agent}: ${problem}`);
  return model.requests.map(({ body }) => promptOf(body)).sort((a, b) => b.length - a.length)[0];
}

function commonLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

export async function measureCache(only) {
  await using model = await startModel();
  await using reins = await createReins();
  const rows = [];
  for (const { id, name, verified, verify } of reins.specs()) {
    if (!verified?.version || (only.length > 0 && !only.includes(id))) continue;
    console.error(`cache of ${id}…`);
    const like = {
      agent: id,
      prompt: "Hello.",
      baseUrl: model.url,
      apiKey: KEY,
      model: verify.model ?? "scripted",
      cwd: checkout(),
    };
    const ways = [];
    for (const way of Object.values(CACHE_WAYS)) {
      const [one, other] = [
        await firstRequest(model, { ...like, ...way }),
        await firstRequest(model, { ...like, ...way }),
      ];
      const common = one && commonLength(one, other);
      if (one && common < one.length)
        console.error(`  differs at …${one.slice(Math.max(0, common - 80), common + 30)}`);
      ways.push(one && { bytes: Buffer.byteLength(one), share: common / one.length });
    }
    rows.push({ name, ways });
  }
  return rows;
}
