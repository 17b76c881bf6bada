import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Turn } from "../turns.ts";
import { useOutage } from "./api.ts";
import { useShared } from "./context.ts";
import { useNow } from "./hooks.ts";
import { Byline, Reply } from "./reply.tsx";
import { columnName, Meter, useTint } from "./widgets.tsx";
import { count, duration } from "./words.ts";

/** Whether an agent's process was warm is luck, so the time bar counts from its start, and start-up stands apart. */
function Bars({ turn, turns }: { turn: Turn; turns: Turn[] }): VNode {
  const isOut = Boolean(useOutage());
  const now = useNow(!isOut && turns.some(({ end }) => !end));
  const { end, ready } = turn;
  const timeOf = (each: Turn): number | undefined =>
    each.end ? (each.end.status === "completed" ? each.end.workMs : undefined) : each.ready?.at && now - each.ready.at;
  const tokensOf = (each: Turn): number | undefined => each.end?.usage?.totalTokens;
  function bar(label: string, measure: typeof timeOf, describe: (value: number) => string, otherwise: string): VNode {
    const value = measure(turn);
    const max = Math.max(...turns.map((other) => measure(other) ?? 0));
    return <Meter label={label} value={value} max={max} text={value === undefined ? otherwise : describe(value)} />;
  }
  const startUp = end?.workMs === undefined ? undefined : (end.durationMs ?? 0) - end.workMs;
  return (
    <div class="bars">
      {bar("Time", timeOf, duration, end ? "did not complete" : ready ? "…" : "waiting to start")}
      {bar("Tokens", tokensOf, count, end ? "not reported" : "…")}
      <small>{startUp === undefined ? "Start-up is not counted." : `Start-up took ${duration(startUp)} more.`}</small>
    </div>
  );
}

export function Lane({ id, turns, column }: { id: string; turns: Turn[]; column: number }): VNode {
  const turn = turns[column] as Turn;
  const { agent } = turn.settings;
  const isMinor = !turn.isBest;
  const reply = useMemo(
    () => <Reply turn={turn} codePath={`threads/${id}/code/${column}`} isMinor={isMinor} onAnswer={() => {}} />,
    [turn],
  );
  return (
    <article
      class={turn.isBest ? "lane best" : "lane"}
      style={useTint(agent, column)}
      aria-label={`${columnName(column)}: ${useShared().nameOf(agent)}`}
    >
      <Byline turn={turn} column={column} />
      <Bars turn={turn} turns={turns} />
      {reply}
    </article>
  );
}
