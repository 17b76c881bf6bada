import { isAbsolute, join } from "node:path";
import { messageOf } from "../../errors.ts";
import { ReinsError, type RunOptions } from "../../index.ts";
import { digest, isRecord } from "../../util/objects.ts";
import { MiB, readTextFile } from "../../util/text.ts";

const MAX_LIST_BYTES = 256 * MiB;
const MAX_ID_LENGTH = 256;
const MAX_FAULTS_SHOWN = 20;

/** Changing one of these does not make a recorded answer stale. */
const INCIDENTAL = ["apiKey", "timeoutMs", "idleTimeoutMs"];

export type JobId = string | number;

/** What the results file knows a job by. */
export interface JobRef {
  id: JobId;
  fingerprint: string;
}

export interface Job extends JobRef {
  line: number;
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

  add(line: number, fault: unknown): void {
    if (this.#found.length === MAX_FAULTS_SHOWN) {
      this.#found.push(`There is more from line ${line} on.`);
      this.throwIfAny();
    }
    this.#found.push(`${this.#path}, line ${line}: ${messageOf(fault)}`);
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

function parseObject(text: string): Record<string, unknown> {
  const form = 'Each line is one JSON object, such as {"id": "a", "prompt": "Hello"}.';
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not JSON (${messageOf(error)}). ${form}`);
  }
  if (isRecord(value)) return value;
  throw new Error(`This is not an object. ${form}`);
}

function parseJob(text: string, line: number, flags: JobFlags): Job {
  const { id, ...fields } = parseObject(text);
  if (!isJobId(id))
    throw new Error(`The job needs an "id": a whole number, or a string of 1 to ${MAX_ID_LENGTH} characters.`);
  // Tools that export tables write null for an empty cell.
  const options = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const { prompt, cwd = "." } = options;
  if (typeof prompt !== "string" || prompt.trim() === "")
    throw new Error('The job needs a "prompt": a string that is not empty.');
  if (typeof cwd !== "string") throw new Error('"cwd" must be a string.');
  const placed = { ...options, prompt, cwd: isAbsolute(cwd) ? cwd : join(flags.cwd ?? ".", cwd) };
  return { id, line, options: placed, fingerprint: fingerprintOf(placed, flags) };
}

/** Reads a job list. Whether each job can run is for whoever runs it to check. */
export function readJobs(path: string, flags: JobFlags = {}): Job[] {
  const jobs = new Map<string, Job>();
  const faults = new Faults(path);
  const lines = readTextFile(path, { limit: MAX_LIST_BYTES }).split(/\r\n?|\n/);
  for (const [index, text] of lines.entries()) {
    if (text.trim() === "") continue;
    try {
      const job = parseJob(text.trim(), index + 1, flags);
      const earlier = jobs.get(keyOf(job));
      if (earlier) throw new Error(`The id ${JSON.stringify(job.id)} is already used on line ${earlier.line}.`);
      jobs.set(keyOf(job), job);
    } catch (error) {
      faults.add(index + 1, error);
    }
  }
  faults.throwIfAny();
  return [...jobs.values()];
}
