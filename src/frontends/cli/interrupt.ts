import { setMaxListeners } from "node:events";

/** Aborts when the user asks the command to stop, which then ends its work in good order. A second request ends it at once. */
export function interruption(): AbortSignal {
  const cancel = new AbortController();
  setMaxListeners(0, cancel.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(name, () => cancel.abort(new Error("Stopped, ahead of any change to a file.")));
  return cancel.signal;
}
