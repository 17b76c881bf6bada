import { useEffect, useMemo, useState } from "preact/hooks";
import type { LogPage, ThreadInfo } from "../protocol.ts";
import { advance, type Turn } from "../turns.ts";
import { api, Outage, useApi, useOutage } from "./api.ts";
import { useReturns } from "./hooks.ts";

const BATCH_MS = 40;
const LIST_EVERY_MS = 1500;

export interface Followed {
  turns: Turn[];
  isRunning: boolean;
  problem?: string;
  /** Reads on, after a turn was started. */
  follow(): void;
}

/**
 * Follows a thread's log on the server, which is why a reload loses nothing. It polls only while a turn runs:
 * a browser has six connections for a host, and a standing stream in every tab would use them up.
 */
export function useThread(id: string | undefined): Followed {
  const state = useMemo(() => ({ id, read: 0, turns: [] as Turn[], problem: undefined as string | undefined }), [id]);
  const [, redraw] = useState({});
  const [round, follow] = useState({});
  const isOut = Boolean(useOutage());

  useEffect(() => {
    const stopper = new AbortController();
    const { signal } = stopper;
    async function poll(): Promise<void> {
      for (let more = true; more && !signal.aborted; ) {
        const page = await api<LogPage>(`threads/${state.id}?from=${state.read}`, undefined, signal);
        if (signal.aborted) return;
        state.read += page.entries.length;
        state.turns = advance(state.turns, page.entries);
        more = page.more;
        redraw({});
        await new Promise((resolve) => setTimeout(resolve, BATCH_MS));
      }
    }
    if (state.id && !isOut)
      poll().catch((error: Error) => {
        state.problem = error instanceof Outage ? undefined : error.message;
        redraw({});
      });
    return () => stopper.abort();
  }, [state, round, isOut, useReturns()]);

  const { turns, problem } = state;
  return { turns, problem, isRunning: turns.some((turn) => !turn.end), follow: () => follow({}) };
}

/** The server's threads: read again when `version` changes, and now and then while one of them runs. */
export function useThreads(version: string): ThreadInfo[] {
  const [round, setRound] = useState(0);
  const threads = useApi<ThreadInfo[]>("threads", `${version} ${round} ${useReturns()}`).value;
  useEffect(() => {
    if (!threads?.some(({ running }) => running)) return;
    const timer = setTimeout(() => setRound(round + 1), LIST_EVERY_MS);
    return () => clearTimeout(timer);
  }, [threads]);
  return threads ?? [];
}
