import { isAbsolute, join } from "node:path";
import { messageOf } from "../../errors.ts";
import { ReinsError, type RunOptions } from "../../index.ts";
import { digest, isRecord, withoutNull } from "../../util/objects.ts";
import { MiB, parseJson, readTextFile } from "../../util/text.ts";

const MAX_LIST_BYTES = 256 * MiB;
const MAX_ID_LENGTH = 256;
const MAX_FAULTS_SHOWN = 20;

/** Changing one of these does not make a recorded answer stale. */
const INCIDENTAL = ["apiKey", "timeoutMs", "idleTimeoutMs", "maxWaitMs", "metadata"];

export type JobId = string | number;

/** What the results file knows a job by. */
export interface JobRef {
  id: JobId;
  fingerprint: string;
  options?: Pick<RunOptions, "metadata">;
}

export interface Job extends JobRef {
  /** Where the list has it, such as "line 3". */
  place: string;
  options: RunOptions;
}

/** The flags that shape a job's answer. */
export interface JobFlags
  extends Pick<
    RunOptions,
    "cwd" | "agent" | "model" | "effort" | "systemPrompt" | "appendSystemPrompt" | "permission" | "workspace" | "check"
  > {
  scripted?: boolean;
}

/** `7` and `"7"` are one job. */
export const keyOf = ({ id }: { id: JobId }): string => String(id);

export const isJobId = (id: unknown): id is JobId =>
  Number.isSafeInteger(id) || (typeof id === "string" && id !== "" && id.length <= MAX_ID_LENGTH);

/** Collects what is wrong with a job list, so that one refusal can name several lines. */
export class Faults {
  readonly #path: string;
  readonly #found: string[] = [];

  constructor(path: string) {
    this.#path = path;
  }

  add(place: string, fault: unknown): void {
    if (this.#found.length === MAX_FAULTS_SHOWN) {
      this.#found.push(`There is more from ${place} on.`);
      this.throwIfAny();
    }
    this.#found.push(`${this.#path}, ${place}: ${messageOf(fault)}`);
  }

  throwIfAny(): void {
    if (this.#found.length > 0)
      throw new ReinsError("invalid-option", [...this.#found, "No job was started."].join("\n"));
  }
}

const inKeyOrder = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Stored in results files: a change to what goes in here makes every finished job look edited. */
function fingerprintOf(options: object, flags: JobFlags): string {
  const { agent, model, effort, systemPrompt, appendSystemPrompt, permission, scripted, workspace, check } = flags;
  const all = Object.entries({
    agent,
    model,
    effort,
    systemPrompt,
    appendSystemPrompt,
    permission,
    scripted,
    workspace,
    check,
    ...options,
  });
  const shaping = Object.fromEntries(all.filter(([name]) => !INCIDENTAL.includes(name)));
  return digest(JSON.stringify(shaping, inKeyOrder)).slice(0, 16);
}

const FORM = 'A list has one JSON object a line, such as {"id": "a", "prompt": "Hello"}, or is one JSON array of them.';

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not JSON (${messageOf(error)}). ${FORM}`);
  }
}

/** Each entry is read only when it is asked for, so that one refusal can name the faults of several. */
function entriesOf(path: string): { place: string; read(): unknown }[] {
  const text = readTextFile(path, { limit: MAX_LIST_BYTES });
  const whole = /^\s*\[/.test(text) ? parseJson(text) : undefined;
  if (Array.isArray(whole)) return whole.map((value, index) => ({ place: `job ${index + 1}`, read: () => value }));
  if (/^\s*\[\s*([{]|$)/.test(text)) return [{ place: "the array", read: () => parse(text) }];
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? { place: `line ${index + 1}`, read: () => parse(line.trim()) } : []));
}

function parseJob(value: unknown, place: string, flags: JobFlags): Job {
  if (!isRecord(value)) throw new Error(`This is not an object. ${FORM}`);
  const { id, ...fields } = value;
  if (!isJobId(id))
    throw new Error(`The job needs an "id": a whole number, or a string of 1 to ${MAX_ID_LENGTH} characters.`);
  // Tools that export tables write null for an empty cell.
  const options = withoutNull(fields);
  const { prompt, cwd = "." } = options;
  if (typeof prompt !== "string" || prompt.trim() === "")
    throw new Error('The job needs a "prompt": a string that is not empty.');
  if (typeof cwd !== "string") throw new Error('"cwd" must be a string.');
  const placed = { ...options, prompt, cwd: isAbsolute(cwd) ? cwd : join(flags.cwd ?? ".", cwd) };
  return { id, place, options: placed, fingerprint: fingerprintOf(placed, flags) };
}

/** Reads a job list. Whether each job can run is for whoever runs it to check. */
export function readJobs(path: string, flags: JobFlags = {}): Job[] {
  const jobs = new Map<string, Job>();
  const faults = new Faults(path);
  for (const { place, read } of entriesOf(path)) {
    try {
      const job = parseJob(read(), place, flags);
      const earlier = jobs.get(keyOf(job));
      if (earlier) throw new Error(`The id ${JSON.stringify(job.id)} is already used on ${earlier.place}.`);
      jobs.set(keyOf(job), job);
    } catch (error) {
      faults.add(place, error);
    }
  }
  faults.throwIfAny();
  if (jobs.size === 0) throw new ReinsError("invalid-option", `${path} holds no job. ${FORM}`);
  return [...jobs.values()];
}
