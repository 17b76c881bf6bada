import type { Usage } from "../../index.ts";
import { totalUsage } from "../../index.ts";
import { printable } from "../../util/text.ts";
import { bar, describeUsage, paint, table } from "../cli/output.ts";
import type { Summary } from "./ledger.ts";

const MAX_PROBLEMS_SHOWN = 20;

const oneLine = (text: unknown, width: number): string => {
  const flat = printable(String(text).replace(/\s+/g, " ")).trim();
  return flat.length > width ? `${flat.slice(0, width - 1)}…` : flat;
};

export function describeJob({ id, status, agent, durationMs, message }: Omit<Summary, "fingerprint">): string {
  const facts = [id, agent, durationMs === undefined ? undefined : `${(durationMs / 1000).toFixed(1)} s`, message];
  const label = paint(status === "completed" ? "green" : "red", oneLine(status, 11).padEnd(11), process.stderr);
  return [label, ...facts.filter((fact) => fact !== undefined).map((fact) => oneLine(fact, 200))].join("  ");
}

/** Lines on standard error, with a bar below them on a terminal. */
export class Progress {
  #done = 0;
  #total = 0;

  show(done: number, total: number): void {
    [this.#done, this.#total] = [done, total];
    this.#write("");
  }

  readonly log = (line: string): void => this.#write(`${line}\n`);

  finish(summary: Summary): void {
    this.#done++;
    this.log(describeJob(summary));
  }

  #write(text: string): void {
    if (!process.stderr.isTTY) return void process.stderr.write(text);
    const gauge = this.#total > 0 ? `${bar(this.#done / this.#total, 24)} ${this.#done}/${this.#total}` : "";
    process.stderr.write(`\r\x1b[K${text}${gauge}`);
  }
}

const usageOf = (summaries: Summary[]): Usage => totalUsage(summaries.map(({ usage = {} }) => usage));

function groupBy(summaries: Summary[], field: "agent" | "status"): [string, Summary[]][] {
  const groups = new Map<string, Summary[]>();
  for (const summary of summaries) {
    const name = summary[field] ?? "(none)";
    if (!groups.get(name)?.push(summary)) groups.set(name, [summary]);
  }
  return [...groups].sort(([a], [b]) => a.localeCompare(b));
}

export interface Tally {
  jobs: number;
  unfinished: number;
  statuses: Record<string, number>;
  usage: Usage;
}

export const tally = (summaries: Summary[], jobs: number): Tally => ({
  jobs,
  unfinished: jobs - summaries.length,
  statuses: Object.fromEntries(groupBy(summaries, "status").map(([status, group]) => [status, group.length])),
  usage: usageOf(summaries),
});

/** A row for each agent, then the jobs that did not complete. */
export function closingTable(summaries: Summary[]): string {
  const statuses = groupBy(summaries, "status").map(([status]) => status);
  const row = ([agent, group]: [string, Summary[]]): string[] => [
    oneLine(agent, 40),
    ...statuses.map((status) => String(group.filter((summary) => summary.status === status).length)),
    describeUsage(usageOf(group)),
  ];
  const agents = groupBy(summaries, "agent");
  if (agents.length > 1) agents.push(["all", summaries]);
  const totals = table([["agent", ...statuses.map((status) => oneLine(status, 11)), "usage"], ...agents.map(row)]);
  const problems = summaries.filter(({ status }) => status !== "completed");
  if (problems.length === 0) return totals;
  const shown = problems
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ id, status, message = "" }) => [oneLine(id, 40), oneLine(status, 11), oneLine(message, 200)]);
  if (problems.length > shown.length) shown.push([`${problems.length - shown.length} more`, "", ""]);
  return `${totals}\n\n${table([["job", "status", "why"], ...shown])}`;
}
