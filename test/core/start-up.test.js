import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { acmeReins, cli } from "../support/fake-vendor.js";
import { scratch } from "../support/index.js";

const prompt = "hi";

test("an instruction file that is a pipe is not read", async () => {
  const cwd = scratch();
  execFileSync("mkfifo", [join(cwd, "AGENTS.md")]);
  const reins = await acmeReins({
    cwd,
    override: cli({ instructions: ["AGENTS.md"], warm: { conversation: ["AGENTS.md"] } }),
  });
  await reins.warm();
  expect((await reins.run({ prompt })).status).toBe("completed");
});

test("runs that start together on a new home wait for one set-up", async () => {
  const body = `const log = process.env.HOME + "/db";
    if (process.argv[2] === "init") { fs.appendFileSync(log, "begun "); await sleep(300); fs.appendFileSync(log, "done"); }
    else await say(text(fs.existsSync(log) ? fs.readFileSync(log, "utf8") : "raced"), END);`;
  const together = async (setup) => {
    const reins = await acmeReins({ body, home: scratch(), override: { home: { default: "~", setup } } });
    return (await Promise.all([1, 2, 3].map(() => reins.run({ prompt })))).map(({ text }) => text);
  };
  expect(await together({ creates: "db", args: ["init"] })).toEqual(Array(3).fill("begun done"));
  expect(await together(undefined)).toEqual(Array(3).fill("raced"));
});
