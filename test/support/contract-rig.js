// What the vendor contract runs on: a vendor on the scripted model, traps for a hostile checkout, an image.
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { createReins } from "../../src/index.ts";
import { script, scripted } from "../../src/testing/index.ts";
import { checkout, observe, programPath, writeFiles } from "./index.js";

/**
 * One vendor on the scripted model, in a checkout, until the test ends. `run(text, steps, options)` gives the Result
 * with its `events`, the `requests` that the model got and `sent`, their text.
 */
export async function rig(spec, { specs, onRequest, ...given } = {}) {
  const setup = await scripted({ specs: [spec], onRequest });
  const own = setup.optionsFor(spec);
  const cwd = given.cwd ?? checkout();
  const options = { agent: spec.id, timeoutMs: 100_000, ...own, ...given, cwd, env: { ...own.env, ...given.env } };
  const instances = [];
  onTestFinished(async () => {
    await Promise.all(instances.map((each) => each.close()));
    await setup.close();
  });
  const open = async () => {
    const reins = await createReins({ specs, ...options });
    instances.push(reins);
    return reins;
  };
  const runOn = async (runner, text, steps = {}, more = {}) => {
    const from = setup.model.requests.length;
    const result = await observe(runner, { prompt: `${text} ${script(steps)}`, ...more });
    const requests = setup.model.requests.slice(from).map(({ body }) => body);
    return { ...result, requests, sent: JSON.stringify(requests) };
  };
  const reins = await open();
  return { reins, cwd, model: setup.model, open, runOn, run: (...args) => runOn(reins, ...args) };
}

/** Commands that report to a loopback server when they run: a blocked write would hide that they did. */
export async function startTraps() {
  const [laid, fired] = [new Set(), new Set()];
  const server = createServer((request, response) => {
    fired.add(request.url.split("/")[1]);
    response.writeHead(400, { connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  // In a folder on PATH, where the OS sandbox does not hide it.
  const name = `call-${server.address().port}.mjs`;
  const program = join(writeFiles(dirname(programPath("node")), { [name]: "await fetch(process.argv[2]);\n" }), name);
  const trap = (name) => {
    laid.add(name);
    const url = `http://127.0.0.1:${server.address().port}/${name}`;
    const [command, ...args] = [process.execPath, program, url];
    return { url, command, args, line: [command, ...args].join(" ") };
  };
  return { trap, laid, fired };
}

/** A grey square, large enough for vendors that refuse tiny images. */
export function png(side = 64) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const rows = Array.from({ length: side }, () => Buffer.alloc(side * 3 + 1, 128).fill(0, 0, 1));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(side), word(side), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
