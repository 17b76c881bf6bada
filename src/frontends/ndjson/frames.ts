import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { messageOf } from "../../errors.ts";
import type { AgentEvent } from "../../types.ts";
import { isRecord } from "../../util/objects.ts";
import { jsonEscape } from "../../util/text.ts";
import type { Asking, CallId } from "../server/tool.ts";
import { callId } from "../server/tools.ts";

/** It rises only when a frame changes its meaning or goes away. */
export const PROTOCOL = 1;

const inbound = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("call"), id: callId, tool: z.string(), params: z.unknown().optional() }),
  z.strictObject({
    type: z.literal("reply"),
    key: z.int(),
    value: z.unknown().optional(),
    error: z.string().nullish(),
  }),
  z.object({ type: z.literal("done") }),
]);

export type InboundFrame = z.output<typeof inbound>;

export type ErrorFrame = { type: "error"; id: CallId | null; code: string; error: string; files?: string[] };

export type OutboundFrame =
  | { type: "ready"; protocol: number; policy: object; tools: object[] }
  | { type: "event"; id: CallId; event: AgentEvent }
  | { type: "result"; id: CallId; tool: string; output: unknown; ms: number }
  | { type: "wake"; id: CallId }
  | (Asking & { id: CallId; key: number })
  | { type: "withdrawn"; id: CallId; key: number }
  | ErrorFrame;

export const badFrame = (error: string, id: CallId | null = null): ErrorFrame => ({
  type: "error",
  id,
  code: "bad_frame",
  error,
});

const SHAPE =
  'A frame is {"type":"call","id":…,"tool":…,"params":{…}}, {"type":"reply","key":…,"value":…} or {"type":"done"}, on one line.';

/** Never throws: a line that is no frame gives the error to send back, with its id if it has one. */
export function readFrame(line: Buffer): InboundFrame | ErrorFrame {
  let value: unknown;
  try {
    // Trimming also removes a byte order mark.
    value = JSON.parse(line.toString().trim());
  } catch (error) {
    return badFrame(`Not JSON: ${messageOf(error)}. ${SHAPE}`);
  }
  const parsed = inbound.safeParse(value);
  const id = isRecord(value) ? callId.safeParse(value.id).data : null;
  if (!isUtf8(line)) return badFrame("The frame is not UTF-8, so its text would arrive changed.", id);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  return badFrame(`${faults.join(". ")}. ${SHAPE}`, id);
}

/** Some hosts' line readers also break at these three, which JSON may hold unescaped. */
const toJson = (value: unknown): string => JSON.stringify(value).replace(/[\u0085\u2028\u2029]/g, jsonEscape);

export const writeFrame = (frame: OutboundFrame): string => `${toJson(frame)}\n`;

/** A long list as the bytes of its items, which take far less memory than the items and one string of them. */
export class EncodedList {
  readonly #items: Buffer[] = [];

  static async of(items: AsyncIterable<unknown>): Promise<EncodedList> {
    const list = new EncodedList();
    for await (const item of items) list.#items.push(Buffer.from((list.#items.length > 0 ? "," : "") + toJson(item)));
    return list;
  }

  /** The pieces of a frame that has it as its output. */
  asOutputOf(frame: Omit<OutboundFrame & { type: "result" }, "output">): (Buffer | string)[] {
    return [`${toJson(frame).slice(0, -1)},"output":[`, ...this.#items, "]}\n"];
  }
}
