// One Claude Code process serves run after run, and nothing of one run reaches the next.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { specOf } from "../support/contract.js";
import { rig } from "../support/contract-rig.js";
import { git, lacksVendor, scratch, writeFiles } from "../support/index.js";

const spec = specOf("claude");
const wasReset = ({ sent }) => sent.includes("<command-name>/clear");

/** Runs until the next run with these options meets a process that has served one. */
async function primed(options) {
  const made = await rig(spec, options);
  const earlier = [];
  for (const _ of [1, 2, 3, 4])
    earlier.push(await made.run("The secret is heron.", { steps: [{ read: "README.md" }], text: "It is egret." }));
  return { ...made, earlier };
}

/** What the model is sent, but for the note of the reset, and what differs between any two cold runs. */
function comparable({ requests }) {
  const isNote = ({ text = "" }) => /^<(local-command-|command-name>\/clear)/.test(text);
  const [{ content }] = requests.at(-1).messages;
  const { system, tools, messages } = requests.at(-1);
  const text = JSON.stringify(
    [system.slice(1), tools, content.filter((block) => !isNote(block)), messages.slice(1)],
    null,
    1,
  );
  return text.replace(/toolu_\w+/g, "").split(/\n|\\n/);
}

describe.skipIf(lacksVendor("claude"))("a reset process", () => {
  test("sends what a cold one would, after the checkout has changed, and counts from nothing", async () => {
    const { run, runOn, open, cwd } = await primed({ permission: "edit" });
    writeFiles(cwd, { "README.md": "changed\n", "new.txt": "new\n" });
    git(cwd, "checkout", "-qb", "other-branch");
    // It must not count the file as read, which a write needs.
    const tool = { name: "Edit", input: { file_path: join(cwd, "README.md"), old_string: "absent", new_string: "x" } };
    const steps = { tools: [tool, { name: "Read", input: { file_path: join(cwd, "README.md") } }] };
    let reused = await run("Hello.", steps);
    for (let more = 3; more > 0 && !wasReset(reused); more--) reused = await run("Hello.", steps);
    const cold = await runOn(await open(), "Hello.", steps);
    expect([wasReset(reused), wasReset(cold)]).toEqual([true, false]);
    expect(reused.sent).toMatch(/^(?!.*(heron|egret)).*other-branch/s);
    expect(comparable(reused)).toEqual(comparable(cold));
    expect([reused.usage, reused.denials]).toEqual([cold.usage, []]);
  });

  test("tells the model of a branch or a commit that was made since its start", async () => {
    const { run, cwd } = await primed();
    for (const name of ["one", "two", "three"]) {
      git(cwd, "checkout", "-qb", `branch-${name}`);
      expect((await run("Hello.")).sent).toContain(`Current branch: branch-${name}`);
      git(cwd, "commit", "-qm", `commit-${name}`, "--allow-empty");
      expect((await run("Hello.")).sent).toMatch(new RegExp(`Current branch: branch-${name}.*commit-${name}`));
    }
  });

  test("control: without a real reset the next run gets the last one's words, and an unconfirmed reset is not trusted", async () => {
    const leaks = async (reset) => {
      const agents = { claude: { transports: { cli: { warm: { reset } } } } };
      const { run } = await primed({ agents });
      const { sent, status } = await run("Hello.");
      return [status, sent.includes("heron")];
    };
    const send = { message: { content: "/usage" } };
    expect(await leaks({ send, expect: { type: "result" } })).toEqual(["completed", true]);
    expect(await leaks({ send })).toEqual(["completed", false]);
  });

  test("stores each run as a conversation of its own, which another program can resume at once, and no empty one", async () => {
    const home = scratch();
    const { reins, run, runOn, open, earlier } = await primed({ home });
    const last = await run("The word is stork.", { text: "Noted." });
    const stored = () =>
      readdirSync(join(home, "projects"), { recursive: true }).filter((name) => name.endsWith(".jsonl"));
    const file = stored().find((name) => name.includes(last.sessionRef));
    expect([wasReset(last), readFileSync(join(home, "projects", file), "utf8")]).toEqual([
      true,
      expect.stringContaining("Noted."),
    ]);
    const resumed = await runOn(await open(), "Again.", {}, { resume: last.sessionRef });
    expect(resumed.sent).toMatch(/^(?!.*heron).*stork.*Noted/s);
    const [first] = await reins.history({ sessionRef: last.sessionRef });
    expect(first.content).toMatchObject([{ text: expect.stringContaining("The word is stork.") }]);
    await reins.close();
    expect([stored().length, new Set(earlier.map(({ sessionRef }) => sessionRef)).size]).toEqual([5, 4]);
  });

  test.for([
    ["a shell", { tools: { approve: ["Bash(ls:*)"] } }],
    ["the posture full", { permission: "full" }],
    ["the checkout's hooks", { projectSettings: true }],
  ])("is not used with %s", async ([, options]) => {
    const { run, earlier } = await primed(options);
    expect([...earlier, await run("Hello.")].filter(wasReset)).toEqual([]);
  });

  test("is not used after a failure, and the run after that completes", async () => {
    const { run } = await primed();
    const failed = await run("Fail.", { status: 400 });
    expect([wasReset(failed), failed.error.kind, failed.exitCode]).toEqual([true, "invalid-request", 1]);
    expect(await run("Hello.")).toMatchObject({ status: "completed", stderr: "" });
  });
});
