import { expect, test } from "vitest";
import { EventLog } from "../../src/events/event-log.ts";

test("every reader gets every event of a run so long that its log is packed", async () => {
  const [log, count] = [new EventLog(true), 45_000];
  async function textsOf() {
    const texts = [];
    for await (const { text, raw } of log) texts.push(`${text} ${raw?.at}`);
    return texts.slice(0, -1).join();
  }
  const early = textsOf();
  for (let at = 0; at < count; at++) {
    log.push({ type: "message", text: String(at), raw: { at } });
    if (at % 1000 === 0) await null;
  }
  log.push({ type: "session.ended", status: "completed" });
  const all = Array.from({ length: count }, (_, at) => `${at} ${at}`).join();
  expect([(await early) === all, (await textsOf()) === all]).toEqual([true, true]);
});
