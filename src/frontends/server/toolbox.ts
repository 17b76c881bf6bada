import PQueue from "p-queue";
import { z } from "zod";
import type { Reins } from "../../api.ts";
import { didYouMean } from "../../errors.ts";
import { isRecord, withoutNull } from "../../util/objects.ts";
import { CallError, parseParams } from "./errors.ts";
import type { Policy } from "./policy.ts";
import type { Caller, CallId, OpenSession, Tool } from "./tool.ts";
import { TOOLS } from "./tools.ts";

/** Many languages write a field that is not set as null. */
const withoutNulls = (params: unknown): unknown => (isRecord(params) ? withoutNull(params) : params);

/** Answers calls to a table of tools, under a policy. It holds the open sessions and the calls under way. */
export class Toolbox {
  readonly #reins: Reins;
  readonly #policy: Policy;
  readonly #tools: Map<string, Tool>;
  readonly #sessions = new Map<string, OpenSession>();
  readonly #underWay = new Map<CallId, AbortController>();
  readonly #starts = new PQueue({ concurrency: 1 });

  constructor(reins: Reins, policy: Policy, tools: Record<string, Tool> = TOOLS) {
    this.#reins = reins;
    this.#policy = policy;
    this.#tools = new Map(Object.entries(tools));
  }

  /** Each tool, with its parameters as JSON Schema. */
  describe(): object[] {
    return [...this.#tools].map(([name, { description, category, parameters }]) => ({
      name,
      description,
      category,
      parameters: z.toJSONSchema(parameters, { io: "input" }),
    }));
  }

  /** Resolves to the tool's output. Pass a rejection to `describeError`. */
  async call(name: string, params: unknown, caller: Caller): Promise<unknown> {
    if (this.#underWay.has(caller.id)) {
      throw new CallError("duplicate_id", `A call with the id ${JSON.stringify(caller.id)} is still under way.`);
    }
    const tool = this.#find(name);
    if (tool.category) this.#policy.require(tool.category);
    const parsed = parseParams(tool.parameters, withoutNulls(params ?? {}));
    const controller = new AbortController();
    this.#underWay.set(caller.id, controller);
    const release = (): boolean => this.#underWay.delete(caller.id);
    let remaining: Promise<unknown> | undefined;
    try {
      return await tool.call(parsed, {
        ...caller,
        reins: this.#reins,
        policy: this.#policy,
        sessions: this.#sessions,
        signal: caller.signal ? AbortSignal.any([caller.signal, controller.signal]) : controller.signal,
        cancel: (id) => this.#cancel(id),
        outliveOutput: (work) => {
          remaining = work;
        },
        inOrder: (step) => this.#starts.add(step),
      });
    } finally {
      if (remaining) remaining.then(release, release);
      else release();
    }
  }

  #cancel(id: CallId): boolean {
    this.#underWay.get(id)?.abort();
    return this.#underWay.has(id);
  }

  #find(name: string): Tool {
    const tool = this.#tools.get(name);
    if (tool) return tool;
    const names = [...this.#tools.keys()];
    const hint = `${didYouMean(name, names)} The tools are ${names.join(", ")}.`;
    throw new CallError("unknown_tool", `There is no tool "${name}".${hint}`);
  }
}
