import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Reins } from "../../api.ts";
import { lineSplitter } from "../../util/lines.ts";
import { describeError } from "../server/errors.ts";
import { MAX_REQUEST_BYTES } from "../server/options.ts";
import type { Policy } from "../server/policy.ts";
import { Toolbox } from "../server/toolbox.ts";
import { TOOLS } from "../server/tools.ts";
import { joinedWriter, paceOf } from "../writing.ts";
import { Asks } from "./asks.ts";
import {
  badFrame,
  EncodedList,
  type InboundFrame,
  type OutboundFrame,
  PROTOCOL,
  readFrame,
  writeFrame,
} from "./frames.ts";
import { scheduleTool } from "./schedule.ts";

/** Answers frames until `done` or the end of `input`, and resolves when the calls under way have ended. */
export async function serve(reins: Reins, policy: Policy, input: Readable, output: Writable): Promise<void> {
  const write = joinedWriter(output);
  const pace = paceOf(output);
  const send = (frame: OutboundFrame): void => write(writeFrame(frame));
  const closed = new AbortController();
  const schedule = scheduleTool((id) => send({ type: "wake", id }), closed.signal);
  const toolbox = new Toolbox(reins, policy, { ...TOOLS, schedule });
  const underWay = new Set<Promise<void>>();
  const done = new AbortController();
  const asks = new Asks(send);

  async function answer({ id, tool, params }: InboundFrame & { type: "call" }): Promise<void> {
    const began = performance.now();
    try {
      const output = await toolbox.call(tool, params, {
        id,
        pace,
        collect: EncodedList.of,
        ask: (asking, signal) => asks.ask(id, asking, signal),
        onEvent: (event) => send({ type: "event", id, event }),
      });
      const frame = { type: "result", id, tool, ms: Math.round(performance.now() - began) } as const;
      if (output instanceof EncodedList) output.asOutputOf(frame).forEach(write);
      else send({ ...frame, output });
    } catch (error) {
      send({ type: "error", id, ...describeError(error) });
    }
  }

  function receive(line: string): void {
    if (line.trim() === "") return;
    const frame = readFrame(Buffer.from(line, "latin1"));
    if (frame.type === "error") send(frame);
    else if (frame.type === "reply") asks.reply(frame);
    else if (frame.type === "done") done.abort();
    else if (done.signal.aborted && frame.tool !== "cancel")
      send(badFrame("Only `cancel` and replies may follow `done`.", frame.id));
    else {
      const call: Promise<void> = answer(frame).finally(() => underWay.delete(call));
      underWay.add(call);
    }
  }

  async function read(): Promise<void> {
    const onTooLong = (): void => send(badFrame(`A frame may hold at most ${MAX_REQUEST_BYTES / 2 ** 20} MiB.`));
    const lines = lineSplitter(receive, { limit: MAX_REQUEST_BYTES, onTooLong });
    // One character a byte: the limit counts bytes, and each frame is checked to be UTF-8 on its own.
    for await (const chunk of input.setEncoding("latin1")) lines.write(chunk);
    lines.end();
    asks.close();
  }

  send({ type: "ready", protocol: PROTOCOL, policy, tools: toolbox.describe() });
  try {
    await Promise.race([once(done.signal, "abort"), read()]);
    await Promise.all(underWay);
  } finally {
    closed.abort();
    input.destroy();
  }
}
