import { isDeepStrictEqual } from "node:util";
import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { compileMatch, compileValue, isRecord, type ToolKind, type Turn } from "../../src/plugin.ts";
import type { Fields, PluginSettings } from "./settings.ts";

interface Call {
  /** Its updates, merged. */
  fields: ToolCallUpdate & { firstTitle?: string | null };
  raw: unknown;
  isReported: boolean;
}

type Described = Parameters<Turn["approve"]>[0] & { parentId?: string };

const KINDS: Record<string, string> = { delete: "edit", move: "edit" };

const isFilled = (value: unknown): boolean => (isRecord(value) ? Object.keys(value).length > 0 : Boolean(value));

const partsOf = ({ content }: ToolCallUpdate): ToolCallContent[] =>
  Array.isArray(content) ? content.filter(Boolean) : [];

/** For an agent that sends no `rawInput`: what the call shows of itself. */
function shownInput(call: ToolCallUpdate): Fields {
  const { title, locations } = call;
  const diff = partsOf(call).find((part) => part.type === "diff");
  const { path = locations?.[0]?.path, oldText, newText } = diff ?? {};
  return Object.fromEntries(Object.entries({ title, path, oldText, newText }).filter(([, value]) => value != null));
}

function outputOf(call: ToolCallUpdate): unknown {
  const texts = partsOf(call).flatMap((part) =>
    part.type === "content" && part.content?.type === "text" ? part.content.text : [],
  );
  return texts.length > 0 ? texts.join("\n") : call.rawOutput;
}

/** Turns the updates of each tool call into one call and one result. */
export class ToolCalls {
  readonly #turn: Turn;
  readonly #fromSpec: (fields: unknown) => unknown;
  readonly #isLate: (fields: unknown) => boolean;
  readonly #startsSubagent: (fields: unknown) => boolean;
  /** Those with no result yet. */
  readonly #open = new Map<string, Call>();
  readonly #finished = new Set<string>();

  constructor(turn: Turn, { tool = {}, late = [], subagents = [] }: PluginSettings) {
    this.#turn = turn;
    this.#isLate = compileMatch(late);
    this.#startsSubagent = compileMatch(subagents);
    this.#fromSpec = compileValue(tool);
  }

  /** Whether a subagent is at work, of an agent that does not mark what its subagents say. */
  get hasSubagent(): boolean {
    for (const { fields } of this.#open.values()) if (this.#startsSubagent(fields)) return true;
    return false;
  }

  /** Returns whether the call is new. */
  update(update: ToolCallUpdate, raw: unknown): boolean {
    const id = update.toolCallId;
    if (this.#finished.has(id)) return false;
    const isNew = !this.#open.has(id);
    const call = this.#merge(update, raw);
    const { status = "pending", rawInput } = call.fields;
    // A call is often announced before its arguments have streamed in.
    if ((status !== "pending" || isFilled(rawInput)) && !(status === "in_progress" && this.#isLate(call.fields)))
      this.#report(call);
    if (status === "completed" || status === "failed") {
      const { output = outputOf(call.fields), isError = status === "failed" } = this.#fromSpec(call.fields) as Fields;
      this.finish(id);
      this.#turn.report({ type: "tool.result", id, output: output as string, isError: Boolean(isError) }, raw);
    }
    return isNew;
  }

  /** Reports the call that a permission request is about, and returns all that is known of it. */
  asked(update: ToolCallUpdate, raw: unknown): { call: Described; fields: ToolCallUpdate } {
    const toolCallId = this.#idOf(update);
    const [own, asked] = [this.#open.get(update.toolCallId)?.fields.rawInput, update.rawInput];
    // A request may show a preview in place of the call's own arguments.
    const rawInput = isRecord(own) && isRecord(asked) ? { ...own, ...asked } : asked;
    const call = this.#merge({ ...update, toolCallId, rawInput }, raw);
    this.#report(call);
    // What a request shows is a preview, which must not pass for the call's output.
    const { fields } = call;
    call.fields = { ...fields, content: undefined };
    return { call: this.#describe(fields), fields };
  }

  finish(id: string): void {
    this.#open.delete(id);
    this.#finished.add(id);
  }

  /** Reports the calls whose arguments never came. */
  flush(): void {
    for (const call of this.#open.values()) this.#report(call);
  }

  /** Some agents give a permission request an id of its own, and only the arguments tie it to its call. */
  #idOf({ toolCallId, rawInput }: ToolCallUpdate): string {
    if (this.#open.has(toolCallId) || !isRecord(rawInput)) return toolCallId;
    // A call through a dispatching tool holds them as one of its own.
    const isSame = ({ fields: { rawInput: own } }: Call): boolean =>
      isRecord(own) && [own, ...Object.values(own)].some((each) => isDeepStrictEqual(each, rawInput));
    return [...this.#open.values()].find(isSame)?.fields.toolCallId ?? toolCallId;
  }

  #merge(update: ToolCallUpdate, raw: unknown): Call {
    const { toolCallId, title } = update;
    const call = this.#open.get(toolCallId) ?? { fields: { toolCallId, firstTitle: title }, raw, isReported: false };
    const given = Object.entries(update).filter(
      ([key, value]) => value != null && (key !== "rawInput" || isFilled(value)),
    );
    call.fields = { ...call.fields, ...Object.fromEntries(given) };
    call.raw = raw;
    this.#open.set(toolCallId, call);
    return call;
  }

  #describe(fields: Call["fields"]): Described {
    const { toolCallId: id, name, firstTitle, kind, rawInput } = fields;
    const { output: _, isError: __, ...fromSpec } = this.#fromSpec(fields) as Fields;
    return {
      id,
      name: name ?? firstTitle ?? kind ?? "",
      kind: (KINDS[kind ?? ""] ?? kind) as ToolKind,
      input: rawInput ?? shownInput(fields),
      ...fromSpec,
    };
  }

  #report(call: Call): void {
    if (call.isReported) return;
    call.isReported = true;
    this.#turn.report({ type: "tool.call", ...this.#describe(call.fields) }, call.raw);
  }
}
