// What the answer is when the model misbehaves. `reins verify` plays the same faults on every real vendor.
import { expect, test } from "vitest";
import { runFake, withRules } from "../support/fake-vendor.js";

const override = withRules([
  { when: { say: "$any" }, emit: { type: "message", text: "$.say", delta: "$.delta", id: "$.id" } },
  { when: { finish: "$any" }, emit: { type: "finish", reason: "$.finish", id: "$.id" } },
  { when: { call: "$any" }, emit: { type: "tool.call", id: "$.call", name: "x" } },
  { when: { answer: "$any" }, emit: { type: "answer", text: "$.answer" } },
  { when: { fail: "$any" }, emit: { type: "error", message: "$.fail" }, end: "failed" },
  { when: { done: true }, end: "completed" },
]);
const DONE = { done: true };
const delta = (say, id) => ({ say, id, delta: true });
const play = (records, after = "") => runFake(`await say(...${JSON.stringify(records)}); ${after}`, { override });
const told = ({ events }) =>
  events.flatMap(({ type, text }) => ({ message: text, "message.withdrawn": `-${text}` })[type] ?? []);

test.for([
  [
    "a cut reply and its sequel",
    [{ say: "One, " }, { finish: "output-limit" }, { say: "two." }, { answer: "two." }],
    "One, two.",
    ["One, ", "two."],
  ],
  [
    "a draft and its retry",
    [delta("Dra"), { finish: "discarded" }, delta("Whole.")],
    "Whole.",
    ["Dra", "-Dra", "Whole."],
  ],
  [
    "a draft that only the whole message corrects",
    [delta("Dra"), delta("Whole."), { say: "Whole." }],
    "Whole.",
    ["Dra", "Whole.", "-DraWhole.", "Whole."],
  ],
  [
    "a filtered reply and the next",
    [delta("Here"), { finish: "content-filter" }, delta("No.")],
    "No.",
    ["Here", "-Here", "No."],
  ],
  ["two messages as deltas", [delta("Looking.", "a"), delta("Found.", "b")], "Found.", ["Looking.", "Found."]],
  [
    "two blocks of one message",
    [
      { say: "One. ", id: "a" },
      { say: "Two.", id: "a" },
    ],
    "One. Two.",
    ["One. ", "Two."],
  ],
  ["an answer ahead of a last call", [delta("It is 4."), { call: "1" }], "It is 4.", ["It is 4."]],
  [
    "a summary",
    [{ finish: "summary", id: "s" }, delta("Notes", "s"), { finish: "stop", id: "s" }, delta("Done.", "a")],
    "Done.",
    ["Done."],
  ],
  [
    "cut narration",
    [delta("Let me"), { finish: "output-limit" }, { call: "1" }, delta("Done.")],
    "Done.",
    ["Let me", "Done."],
  ],
])("%s", async ([, records, text, events]) => {
  const result = await play([...records, DONE]);
  expect([result.status, result.text, told(result)]).toEqual(["completed", text, events]);
});

test.for([
  ["output-limit", [delta("First, the"), { finish: "output-limit" }], "First, the"],
  [
    "output-limit",
    [{ finish: "output-limit", id: "b" }, delta("Looking.", "a"), delta("First, the", "b")],
    "First, the",
  ],
  ["content-filter", [delta("Here is"), { finish: "content-filter" }], "Here is"],
  ["incomplete", [delta("It is"), { finish: "incomplete" }], "It is"],
  ["incomplete", [delta("Dra"), { finish: "discarded" }], "Dra"],
  ["incomplete", [], ""],
  ["incomplete", [{ say: " \n" }], " \n"],
])("the vendor's word that it is done does not hide %s (%#)", async ([kind, records, text]) =>
  expect(await play([...records, DONE])).toMatchObject({ status: "failed", error: { kind }, text }),
);

test.for([
  ["output-limit", "output-limit"],
  ["incomplete", "incomplete"],
  ["discarded", "incomplete"],
])("a vendor that goes round for ever after %s is stopped", async ([finish, kind]) => {
  const result = await play([], `for (;;) { await say({ say: "x" }, { finish: "${finish}" }); await sleep(5); }`);
  expect(result).toMatchObject({ status: "failed", error: { kind } });
});

test("the exit code of an error that the vendor got over is a notice, and any other is a crash", async () => {
  const answered = [{ say: "Recovered." }, DONE];
  const result = await play([{ fail: "socket closed" }, ...answered], "process.exitCode = 1");
  expect(result).toMatchObject({ status: "completed", text: "Recovered.", exitCode: 1 });
  expect(result.ofType("notice")[0].message).toMatch(/code 1: socket closed/);
  expect((await play(answered, "process.exitCode = 1")).error.kind).toBe("crashed");
});

test("every Result has its own runId, and every event its time", async () => {
  const before = Date.now();
  const [first, second] = [await play([{ say: "a" }, DONE]), await play([{ say: "a" }, DONE])];
  expect(first.runId).not.toBe(second.runId);
  expect(first.events.map(({ at }) => at >= before && at <= Date.now())).toEqual([true, true]);
});
