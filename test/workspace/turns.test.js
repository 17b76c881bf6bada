import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { deferred } from "../../src/util/timing.ts";
import { checkout, writeFiles } from "../support/index.js";
import { editor, ownFolders, summary } from "./support.js";

beforeEach(() => void ownFolders());

/** Resolves for each of `count` callers once all have come. */
function meeting(count) {
  const all = deferred();
  let left = count;
  return () => (--left === 0 ? all.resolve() : all.promise);
}

test("edits of one folder take turns, with a notice, and none is lost", async () => {
  const { edit } = await editor();
  const addLines = async (options, meet) => {
    const [cwd, notices] = [checkout({ "log.txt": "" }), []];
    const onEvent = ({ type, message }) => type === "notice" && notices.push(message);
    const add = (word) => async () => {
      const text = readFileSync(join(cwd, "log.txt"), "utf8");
      await meet();
      writeFileSync(join(cwd, "log.txt"), `${text}${word}\n`);
    };
    const results = await Promise.all(["a", "b", "c"].map((word) => edit(cwd, add(word), { onEvent, ...options })));
    return { kept: readFileSync(join(cwd, "log.txt"), "utf8").length / 2, notices, results };
  };
  const { kept, notices, results } = await addLines({}, () => sleep(50));
  expect([kept, notices]).toEqual([3, Array(2).fill(expect.stringMatching(/^Waiting for another run/))]);
  expect(results.map(({ changes }) => changes.files[0].additions)).toEqual([1, 1, 1]);
  expect((await addLines({ permission: "full" }, meeting(3))).kept, "control: under full they do not").toBe(1);
});

test("folders side by side are edited at once, and each run tells only its own", async () => {
  const [{ edit }, root, meet, written] = [await editor(), checkout({ "a/x": "", "b/x": "" }), meeting(2), meeting(2)];
  const act = async (cwd) => {
    await meet();
    writeFiles(cwd, { new: "x" });
    await written();
  };
  const results = await Promise.all(["a", "b"].map((name) => edit(join(root, name), act)));
  expect(results.map(summary)).toEqual([["added a/new"], ["added b/new"]]);
});

test("the wait is not counted against the time limit, and a cancel ends it", async () => {
  const [{ reins, promptFor }, root, gate] = [await editor(), checkout({ "a/x": "" }), deferred()];
  const start = (cwd, act, options) => reins.start({ cwd, prompt: promptFor(act), ...options });
  const first = await start(root, () => gate.promise);
  const [cancelled, limited] = [
    await start(join(root, "a"), () => {}),
    await start(root, () => {}, { timeoutMs: 3000 }),
  ];
  cancelled.cancel();
  expect(await cancelled.done()).toMatchObject({ status: "cancelled", text: "" });
  await sleep(3100).then(gate.resolve);
  expect([(await first.done()).status, (await limited.done()).status]).toEqual(["completed", "completed"]);
});

test.each(["onApproval", "onFallback"])(
  "a run that %s starts goes ahead of those that wait, also with concurrency 2",
  async (callback) => {
    const [{ reins, edit, promptFor }, cwd, order, queued] = [
      await editor({ concurrency: 2 }),
      checkout(),
      [],
      deferred(),
    ];
    const nested = async () => {
      await queued.promise;
      await reins.apply((await edit(cwd, (copy) => writeFiles(copy, { made: "x" }), { workspace: "copy" })).changes);
      await edit(cwd, () => void order.push("nested"));
    };
    const reply =
      callback === "onApproval"
        ? { tools: [{ name: "sh", kind: "execute" }], text: "Done." }
        : { error: { kind: "crashed" } };
    const outer = await reins.start({ cwd, prompt: promptFor(() => reply), [callback]: nested });
    const waiting = await reins.start({ cwd, prompt: promptFor(() => void order.push("waiting")) });
    queued.resolve();
    await Promise.all([outer.done(), waiting.done()]);
    expect(order).toEqual(["nested", "waiting"]);
  },
);

test("two runs whose callbacks each edit the other's folder both end", async () => {
  const [{ edit }, folders, meet] = [await editor(), [checkout(), checkout()], meeting(2)];
  const asks = () => ({ tools: [{ name: "sh", kind: "execute" }], text: "Done." });
  const across = (at) => async () => {
    await meet();
    return (await edit(folders[1 - at], () => {})).status === "completed";
  };
  const results = await Promise.all(folders.map((cwd, at) => edit(cwd, asks, { onApproval: across(at) })));
  expect(results.map(({ denials }) => denials)).toEqual([[], []]);
});
