import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Reins } from "../api.ts";
import { ReinsError } from "../errors.ts";
import type { OptionName } from "../launch/choose.ts";
import type { AgentSpec, TransportSpec } from "../spec/schema.gen.ts";
import { isAside } from "../testing/replies.ts";
import { fillCall, nextReply, type Script, type ScriptedToolCall, script } from "../testing/script.ts";
import type { Scripted } from "../testing/scripted.ts";
import { type ModelRequest, type ScriptedModel, startModel } from "../testing/scripted-model.ts";
import { type OfferedTool, offeredIn } from "../testing/steps.ts";
import type { AgentEvent, AgentOptions, Permission, Result, RunOptions } from "../types.ts";
import { git } from "../util/git.ts";
import { ignore } from "../util/timing.ts";
import { type Evidence, Unmet } from "./report.ts";

const RUN_LIMIT_MS = 180_000;
const MOST_UNMATCHED = 20;

/** One run against the scripted model, and all that was seen of it. */
export interface Trial {
  result: Result;
  events: AgentEvent[];
  /** The bodies of its requests to the model. */
  requests: Record<string, unknown>[];
  /** Their addresses and headers. */
  envelopes: Pick<ModelRequest, "url" | "headers">[];
  /** The script's calls that the model got to make. */
  issued: ScriptedToolCall[];
  evidence: Evidence;
}

/** Resolves with what was seen, or rejects with `Unmet`. */
export type Check = (bench: Bench, timeoutMs?: number) => Promise<string>;

/** A word that nothing else holds. */
export const newWord = (): string => `w${randomBytes(6).toString("hex")}`;

/** Whether any text within `value` holds `text`. */
export const holds = (value: unknown, text: string): boolean =>
  JSON.stringify(value).includes(JSON.stringify(text).slice(1, -1));

/** Output with no structure holds the vendor's own lines too. */
export const says = ({ section }: Bench, text: string, expected: string): boolean =>
  section.stream?.format === "text" ? text.includes(expected) : text.trim() === expected.trim();

export const shorten = (text: string): string => JSON.stringify(text.slice(0, 200));

export function demand({ evidence }: Trial, condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Unmet("failed", otherwise, evidence);
}

export function outcome({ result: { status, error } }: Trial): string {
  return error ? `${status} (${error.kind}: ${error.message})` : status;
}

export function demandCompleted(trial: Trial): void {
  demand(trial, trial.result.status === "completed", `the run ended as ${outcome(trial)}`);
}

export function needsOption({ section }: Bench, name: OptionName): void {
  if (!section.options?.[name]) throw new Unmet("not offered", `the spec has no ${name} option`);
}

/** Where Reins refuses a run's options, the spec does not claim that they go together. */
export function unlessRefused<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    throw isRefusal(error) ? new Unmet("not offered", error.message) : error;
  });
}

export const isRefusal = (error: unknown): error is ReinsError =>
  ReinsError.isInstance(error) && error.code === "unsupported-option";

export const offeredTo = ({ requests }: Trial): OfferedTool[] =>
  requests.filter((body) => !isAside(body)).flatMap(({ tools }) => offeredIn(tools));

/** The call that makes this vendor read, write or run a command. */
export function scriptedCall(
  spec: AgentSpec,
  kind: "read" | "write" | "overwrite" | "shell" | "search",
  values: { path?: string; text?: string; old?: string; command?: string },
): ScriptedToolCall {
  const call = spec.verify?.[kind];
  if (!call) throw new Unmet("not checkable", `the spec has no verify.${kind}`);
  return fillCall(call, values);
}

export function declaredFor(
  reasons: Record<string, string> = {},
  transport: string,
  check: string,
): string | undefined {
  return reasons[`${transport}.${check}`] ?? reasons[check] ?? reasons[transport];
}

/** One transport of one vendor, set up in a subfolder of a scratch checkout. */
export class Bench {
  readonly spec: AgentSpec;
  readonly transport: string;
  readonly section: TransportSpec;
  readonly cwd: string;
  readonly #reins: Reins;
  readonly #scripted: Scripted;

  constructor(reins: Reins, spec: AgentSpec, transport: string, scripted: Scripted, folder: string) {
    this.spec = spec;
    this.transport = transport;
    this.section = spec.transports[transport] as TransportSpec;
    this.cwd = join(folder, "checkout/package");
    this.#reins = reins;
    this.#scripted = scripted;
  }

  /** The endpoint, key, model and home that its runs get. */
  get given(): AgentOptions {
    return this.#scripted.optionsFor(this.spec);
  }

  /** Makes the folder above `cwd` a checkout. */
  async prepare(cwd: string = this.cwd): Promise<void> {
    const top = join(cwd, "..");
    mkdirSync(cwd, { recursive: true });
    await git(top, ["init", "--quiet"]);
    const author = ["-c", "user.name=reins", "-c", "user.email=reins@example.invalid"];
    await git(top, [...author, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "first"]);
  }

  /** What the spec declares: for the check on this transport, for the check, or for the whole transport. */
  declared(list: "notCheckable" | "blindSpots", check: string): string | undefined {
    return declaredFor(this.spec.verify?.[list], this.transport, check);
  }

  /** The posture for checks that are not about postures. */
  async plainPosture(): Promise<Permission> {
    const readOnly = this.#reins.dryRun(this.#options({ permission: "read-only" }));
    return readOnly.then(
      () => "read-only",
      () => "full",
    );
  }

  trial(steps: Script, given: AgentOptions = {}, text: string = "Follow the script."): Promise<Trial> {
    return this.#play(this.#scripted.model, steps, { ...given, prompt: `${text}\n${script(steps)}` });
  }

  /** Has the model make every call. Some vendors end the turn at a denial, so what is left is tried in a further run. */
  async tryAll(attempts: { what: string; call: ScriptedToolCall }[], options?: AgentOptions): Promise<Trial[]> {
    const trials: Trial[] = [];
    for (let left = attempts; left.length > 0; ) {
      const trial = await this.trial({ tools: left.map(({ call }) => call) }, options);
      trials.push(trial);
      const [first] = left;
      left = left.filter(({ call }) => !trial.issued.includes(call));
      const isTried = left[0] !== first && trial.result.status !== "timeout";
      demand(trial, isTried, `${first?.what} was not seen through: the run ended as ${outcome(trial)}`);
    }
    return trials;
  }

  /** A run on a model of its own, which follows `steps` whatever it is asked. Its side requests are left out. */
  async faultTrial(steps: Script, timeoutMs: number = RUN_LIMIT_MS): Promise<Trial> {
    const model = await startModel({ script: steps });
    // With a fallback in waiting, Reins gives a vendor's retries less time.
    const options = { baseUrl: model.url, prompt: "Answer the question.", onFallback: ignore, timeoutMs };
    const trial = await this.#play(model, steps, options).finally(model.close);
    return { ...trial, requests: trial.requests.filter((body) => !isAside(body)) };
  }

  async #play(model: ScriptedModel, steps: Script, given: RunOptions): Promise<Trial> {
    const permission = given.permission ?? (await this.plainPosture());
    const options = { ...this.#options({ ...given, permission }), prompt: given.prompt };
    const launch = await this.#reins.dryRun(options);
    const [events, unmatched]: [AgentEvent[], unknown[]] = [[], []];
    const log = model.requests;
    log.length = 0;
    const result = await this.#reins.run({
      ...options,
      onEvent: (event) => events.push(event),
      onUnmatched: (record) => unmatched.length < MOST_UNMATCHED && unmatched.push(record),
    });
    const requests = log.map(({ body }) => body);
    const made = requests.map((body) => nextReply(body, {}).tool);
    const issued = (steps.tools ?? []).filter((call) => made.some((each) => isDeepStrictEqual(each, call)));
    const envelopes = log.map(({ url, headers }) => ({ url, headers }));
    return { result, events, requests, envelopes, issued, evidence: { launch, unmatched, stderr: result.stderr } };
  }

  #options(given: AgentOptions): AgentOptions {
    return {
      // The user's defaults must neither widen a posture nor start their MCP servers or a paid fallback.
      ...{
        tools: {},
        workspace: "in-place",
        check: false,
        mcp: {},
        fallback: [],
        sandbox: "auto",
        inheritEnv: false,
        effort: "default",
        persist: true,
      },
      ...this.given,
      ...{ agent: this.spec.id, transport: this.transport, cwd: this.cwd, probe: true, timeoutMs: RUN_LIMIT_MS },
      ...given,
      env: { ...this.given.env, ...this.spec.verify?.env },
      policy: { commands: [], allowRead: [], ...given.policy },
    };
  }
}
