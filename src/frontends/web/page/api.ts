import { useEffect, useState } from "preact/hooks";
import type { Problem, Setup } from "../protocol.ts";

const TOKEN = "reins.token";
const RETRY_MS = 1500;

/** The server cannot be reached, or does not take the token. The whole page shows it once, and waits for it to pass. */
export class Outage extends Error {}

let outage: string | undefined;
let serverId: string | undefined;
const watchers = new Set<(outage: string | undefined) => void>();

function noteOutage(message: string | undefined): void {
  if (message && !outage) setTimeout(awaitServer, RETRY_MS);
  outage = message;
  for (const watcher of watchers) watcher(message);
}

/** Another tab may bring the token of a restarted server, whose flags may be others. */
function awaitServer(): void {
  api<Setup>("setup").then(
    ({ id }) => (id === serverId ? noteOutage(undefined) : location.reload()),
    () => setTimeout(awaitServer, RETRY_MS),
  );
}

export function useOutage(): string | undefined {
  const [message, setMessage] = useState(outage);
  useEffect(() => {
    watchers.add(setMessage);
    setMessage(outage);
    return () => void watchers.delete(setMessage);
  }, []);
  return message;
}

const send = (path: string, token: string | null, request?: RequestInit): Promise<Response> =>
  fetch(`/api/${path}`, {
    ...request,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
  });

/**
 * Moves the link's token out of the address bar, where a screenshot or a bookmark would carry it off. All tabs share
 * the stored one, so an old link's must not replace it.
 */
export async function connect(): Promise<Setup | undefined> {
  const token = new URLSearchParams(location.search).get("token");
  if (token) history.replaceState(null, "", `/${location.hash}`);
  if (token && (await send("setup", token).catch(() => {}))?.ok) localStorage.setItem(TOKEN, token);
  const setup = await api<Setup>("setup").catch(() => undefined);
  serverId = setup?.id;
  return setup;
}

/** A GET, or with a `body` a POST. Rejects with a message that is fit to show. */
export async function api<Reply>(path: string, body?: object, signal?: AbortSignal): Promise<Reply> {
  const fail = (message: string): never => {
    if (!signal?.aborted) noteOutage(message);
    throw new Outage(message);
  };
  const unreachable = (): never =>
    fail("Cannot reach Reins. If reins ui has ended, start it and open the link that it prints.");
  const request = { method: body ? "POST" : "GET", body: body && JSON.stringify(body), signal };
  const response = await send(path, localStorage.getItem(TOKEN), request).catch(unreachable);
  const reply = await response.json().catch(unreachable);
  if (response.status === 401) fail((reply as Problem).error.message);
  if (!response.ok) throw new Error((reply as Problem).error.message);
  return reply;
}

export interface Loaded<Reply> {
  value?: Reply;
  error?: string;
}

/** Loads `path`, and again when `version` changes. The last reply for the same path stays on show meanwhile, and in an outage. */
export function useApi<Reply>(path: string | undefined, version?: unknown): Loaded<Reply> {
  const [loaded, setLoaded] = useState<Loaded<Reply> & { path?: string }>({});
  const isOut = Boolean(useOutage());
  useEffect(() => {
    if (!path || isOut) return;
    let isCurrent = true;
    api<Reply>(path).then(
      (value) => isCurrent && setLoaded({ path, value }),
      (error: Error) => isCurrent && !(error instanceof Outage) && setLoaded({ path, error: error.message }),
    );
    return () => {
      isCurrent = false;
    };
  }, [path, version, isOut]);
  return loaded.path === path ? loaded : {};
}

export interface Action {
  isBusy: boolean;
  /** Why the last one was refused. */
  problem?: string;
  act(work: () => Promise<unknown>): Promise<void>;
}

/** The state of what a button asks of the server. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "act">>({ isBusy: false });
  async function act(work: () => Promise<unknown>): Promise<void> {
    setState({ isBusy: true });
    const problem = await work().then(
      () => undefined,
      (error: Error) => (error instanceof Outage ? undefined : error.message),
    );
    setState({ isBusy: false, problem });
  }
  return { ...state, act };
}
