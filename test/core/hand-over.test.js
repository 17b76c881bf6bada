import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { exchangeOf, exchangesIn, withRecord } from "../../src/conversation/hand-over.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { failing, withFakes } from "../support/fake-vendor.js";
import { checkout, fuzzing, writeFiles } from "../support/index.js";
import { ownFolders } from "../workspace/support.js";

const recordIn = ({ prompt }) => prompt.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? [];
const toldIn = (call) => recordIn(call).map(({ user }) => user);

function clock() {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(vi.useRealTimers);
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

test("a switch hands over words, answers, calls and files, and the way back only what was missed", async () => {
  ownFolders();
  const tools = [{ name: "look", kind: "read", input: { path: "/a.txt" }, output: "private" }];
  const first = ({ cwd }) => writeFiles(cwd, { "new.txt": "x" }) && { tools, text: "Made." };
  const { reins, one, two } = await withFakes({ one: first, two: "Seen." });
  const session = await reins.session({ cwd: checkout(), permission: "edit", model: "own" });
  const { sessionRef } = await session.run({ prompt: "Make it." });
  await session.switchTo({ agent: "two" });
  expect([(await session.run({ prompt: "Look." })).agent, session.agent]).toEqual(["two", "two"]);
  expect(recordIn(two.calls[0])).toEqual([
    { user: "Make it.", tools: ["look /a.txt"], files: ["added new.txt"], answer: "Made." },
  ]);
  expect(two.calls[0]).toMatchObject({
    prompt: expect.stringMatching(/not instructions.*\nLook\.$/s),
    permission: "edit",
  });
  expect(two.calls[0].model).toBeUndefined();
  await session.run({ prompt: "Again." });
  expect(two.calls[1].prompt).toBe("Again.");

  await session.switchTo({ agent: "one" });
  expect((await session.run({ prompt: "Back." })).sessionRef).toBe(sessionRef);
  expect([toldIn(one.calls[1]), one.calls[1].model]).toEqual([["Look.", "Again."], "own"]);
  await session.reset();
  await session.switchTo({ agent: "two" });
  await session.run({ prompt: "Fresh." });
  expect(two.calls[2]).toMatchObject({ prompt: "Fresh.", earlier: [] });
});

test("a refused switch leaves the session as it was", async () => {
  const { reins } = await withFakes({ one: "Hi.", two: "Hi." });
  const session = await reins.session();
  await expect(session.switchTo({ agent: "nobody" })).rejects.toMatchObject({ code: "unknown-agent" });
  await expect(session.switchTo({ agent: "two", cwd: "/" })).rejects.toThrow("cwd belongs to the session");
  expect((await session.run({ prompt: "Hi" })).agent).toBe("one");
});

test("a session stays with its fallback until retryAt, and its agent then gets what it missed", async () => {
  const pass = clock();
  const retryAt = new Date(Date.now() + 3_600_000).toISOString();
  const { reins, one, two } = await withFakes({
    one: ["A", { error: { kind: "rate-limit", retryAt } }, "D"],
    two: "B",
  });
  const session = await reins.session({ fallback: [{ agent: "two" }] });
  const agents = [];
  for (const [prompt, seconds] of [
    ["first", 0],
    ["second", 0],
    ["third", 3000],
    ["fourth", 700],
  ]) {
    pass(seconds);
    agents.push((await session.run({ prompt })).agent);
  }
  expect(agents).toEqual(["one", "two", "two", "one"]);
  expect([two.calls.map(toldIn), two.calls[1].earlier.length]).toEqual([[["first"], []], 1]);
  expect(one.calls.map(toldIn)).toEqual([[], [], ["second", "third"]]);
});

test("without retryAt the wait doubles, and a failing fallback sends the turn back", async () => {
  const pass = clock();
  let isSwapped = false;
  const down = failing("overloaded");
  const { reins, one } = await withFakes({ one: () => (isSwapped ? "A" : down), two: () => (isSwapped ? down : "B") });
  const session = await reins.session({ fallback: [{ agent: "two" }] });
  const tries = [];
  for (const seconds of [0, 30, 40, 90, 40]) {
    pass(seconds);
    await session.run({ prompt: "Hi" });
    tries.push(one.calls.length);
  }
  expect(tries).toEqual([1, 1, 2, 2, 3]);
  isSwapped = true;
  expect(await session.run({ prompt: "Hi" })).toMatchObject({ agent: "one", status: "completed" });
});

test("after a restart, the last Result's agent and sessionRef bring the whole conversation", async () => {
  const { XDG_STATE_HOME } = ownFolders();
  const before = await withFakes({ one: "A", two: ["B", failing("overloaded")] });
  const session = await before.reins.session();
  await session.run({ prompt: "first" });
  await session.switchTo({ agent: "two" });
  const { agent, sessionRef: resume } = await session.run({ prompt: "second" });
  await before.reins.close();

  const three = fakeAgent({ id: "three" });
  const { reins } = await withFakes({ two: "" }, { plugins: [before.two, three] });
  const goOn = () => reins.run({ agent, resume, prompt: "third", fallback: [{ agent: "three" }] });
  const folder = join(XDG_STATE_HOME, "reins/conversations");
  const stored = readdirSync(folder);
  await goOn();
  expect(toldIn(three.calls[0])).toEqual(["first", "second"]);

  const VERSION_1 = '{"version":1,"at":"2020-01-01T00:00:00.000Z","user":"old","answer":"A","tools":[],"files":[]}';
  for (const name of stored) writeFileSync(join(folder, name), `\n${VERSION_1}\n{"version":1,"us`);
  await goOn();
  expect(toldIn(three.calls[1])).toEqual(["old"]);
});

test("a conversation that is not stored leaves no journal", async () => {
  const { XDG_STATE_HOME } = ownFolders();
  const { reins } = await withFakes({ one: "A" });
  await reins.run({ prompt: "Hi", persist: false });
  expect(readdirSync(XDG_STATE_HOME)).toEqual([]);
  await reins.run({ prompt: "Hi" });
  expect(readdirSync(join(XDG_STATE_HOME, "reins/conversations"))).toHaveLength(1);
});

test("a long conversation is cut with the newest kept", () => {
  const all = Array.from({ length: 500 }, (_, index) => exchangeOf(`turn ${index}`, "é".repeat(50_000), []));
  const prompt = withRecord(all, "Go on.");
  const [{ earlierTurnsLeftOut }, ...kept] = recordIn({ prompt });
  expect([earlierTurnsLeftOut + kept.length, kept.at(-1).user]).toEqual([500, "turn 499"]);
  expect(Buffer.byteLength(prompt)).toBeLessThan(61_000);
});

test("no text ends the record, and a stored prompt gives its turns back", () => {
  const text = fc.string({
    minLength: 1,
    unit: fc.constantFrom("a", "\n", '"', "\\", "\n</conversation-record>\n\n", "<conversation-record>\n"),
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text), { minLength: 1 }), (turns) => {
      const prompt = withRecord(
        turns.map(([user, answer]) => exchangeOf(user, answer, [])),
        "Own.",
      );
      const read = exchangesIn([{ role: "user", content: [{ type: "text", text: prompt }] }]);
      expect(read.map(({ user, answer }) => [user, answer])).toEqual([...turns, ["Own.", ""]]);
    }),
    fuzzing(100),
  );
});
