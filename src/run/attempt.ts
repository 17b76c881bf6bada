import { answerSchema, findOutput } from "../answer/schema.ts";
import { messageOf } from "../errors.ts";
import type { Plan } from "../plan/plan.ts";
import type { Thread } from "../seat/thread.ts";
import { addUsage } from "../stream/usage.ts";
import type { EventBody, Result } from "../types.ts";
import { withoutUndefined } from "../util/objects.ts";
import { ignore } from "../util/timing.ts";
import type { Budget, Spending } from "./budget.ts";
import { ActiveTurn, type TurnControls, type TurnResult } from "./turn.ts";
import type { Stop } from "./watch.ts";

export interface AttemptControls extends TurnControls {
  budget: Budget;
  stop(stop: Stop): void;
  /** Plans a further turn of the same conversation. */
  replan(prompt: string): Promise<Plan>;
}

export interface AttemptResult {
  result: Omit<Result, "durationMs" | "runId">;
  /** Whether it may have changed something. */
  changed: boolean;
}

function mayHaveChanged({ values, section, options, transport }: Plan, { transcript }: TurnResult): boolean {
  const { permission } = values.wants;
  const couldWrite =
    permission === "edit" || permission === "full" || options.onApproval || options.tools || options.mcp;
  const tellsCalls = transport.name !== "cli" || section.stream?.rules?.some(({ emit }) => emit?.type === "tool.call");
  if (!tellsCalls) return Boolean(couldWrite);
  const acted = [...transcript.calls.values()].some(
    ({ id, kind }) => !["read", "search", "fetch"].includes(kind) && !transcript.denials.has(id),
  );
  return Boolean(couldWrite) && acted;
}

/** One agent's try: a turn, and one more when its answer does not fit the schema. */
export async function runAttempt(plan: Plan, thread: Thread, controls: AttemptControls): Promise<AttemptResult> {
  const { budget } = controls;
  const meter = budget.meter(plan);
  const turns: TurnResult[] = [];
  const started: ActiveTurn[] = [];
  let hasStarted = false;
  const spending = (): Spending =>
    started
      .map((turn) => turn.spending)
      .reduce((sum, turn) => ({
        reported: addUsage(sum.reported, turn.reported),
        unreported: addUsage(sum.unreported, turn.unreported),
        model: sum.model ?? turn.model,
      }));

  const emit = (event: EventBody): void => {
    if (event.type === "session.started") {
      if (event.sessionRef) thread.claimNew(plan, event.sessionRef);
      if (hasStarted) return;
      hasStarted = true;
    }
    controls.emit(event);
    const isStep = event.type === "tool.call" || event.type === "tool.result";
    if (isStep || event.type === "usage") meter.update(spending());
    // Stopped at its next step, so that an answer which is paid for already is not thrown away.
    const message = isStep && budget.exhaustion;
    if (message) controls.stop({ status: "failed", error: { kind: "budget-exceeded", message } });
  };
  const underway: TurnControls["underway"] = (conversation) => {
    controls.underway(conversation);
    if (!thread.isSession && turns.length === 0) thread.seats.expectMore(plan);
  };
  const take = async (next: Plan): Promise<TurnResult> => {
    const turn = new ActiveTurn(next, thread, { ...controls, emit, underway });
    started.push(turn);
    turns.push(await turn.run());
    return turns.at(-1) as TurnResult;
  };

  await thread.claim(plan, controls.signal, emit);
  let last = await take(plan);
  let verdict: Stop & { output?: unknown } = last;
  if (plan.options.schema && last.status === "completed") {
    const schema = answerSchema(plan.options.schema);
    const check = ({ text, transcript }: TurnResult) =>
      findOutput(schema, text, transcript.output).catch((error) => ({ problem: messageOf(error) }));
    let found = await check(last);
    const second = "problem" in found && !budget.exhaustion && (await planRepair(found.problem, last).catch(ignore));
    if (second) {
      const repair = await take(second);
      if (repair.status === "completed") [last, found] = [repair, await check(repair)];
      else if (repair.status !== "failed") verdict = repair;
    }
    if ("output" in found) verdict = { status: "completed", output: found.output };
    else if (verdict.status === "completed") {
      verdict = {
        status: "failed",
        error: { kind: "invalid-output", message: `The answer does not match the schema:\n${found.problem}` },
      };
    }
  }

  async function planRepair(problem: string, first: TurnResult): Promise<Plan | undefined> {
    const prompt = `Your answer does not match the required JSON Schema:\n${problem}\n\nAnswer again, with the corrected JSON alone.`;
    const goingOn =
      (thread.isOpen || (thread.ref && plan.options.persist !== false)) &&
      (await controls.replan(prompt).catch(ignore));
    if (goingOn) return goingOn;
    if (mayHaveChanged(plan, first) || thread.isSession || plan.options.resume) return undefined;
    // Where the conversation cannot go on, a new one is told what was said.
    [thread.ref, thread.hasHistory] = [undefined, false];
    return controls.replan(`${plan.options.prompt}\n\nYou answered:\n${first.text}\n\n${prompt}`);
  }

  await thread.rest(plan, verdict.status === "completed");
  const { exitCode, signal, stderr, transcript } = last;
  const spent = spending();
  const result = withoutUndefined({
    status: verdict.status,
    text: last.text || (transcript.output === undefined ? "" : JSON.stringify(transcript.output)),
    output: verdict.output,
    usage: meter.settle(spent, last.status === "completed"),
    sessionRef: verdict.error?.kind === "session-not-found" || thread.forks ? undefined : thread.ref,
    denials: turns.flatMap((turn) => [...turn.transcript.denials.values()]),
    error: verdict.error,
    exitCode,
    signal,
    stderr,
    agent: plan.site.spec.id,
    model: spent.model ?? (plan.values.scope.model as string | undefined),
    transport: plan.transport.name,
  });
  return { result, changed: turns.some((turn) => mayHaveChanged(plan, turn)) };
}
