import type { VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { ChangeAction, ChangesInfo, FileDiff } from "../protocol.ts";
import { api, useAction, useApi } from "./api.ts";
import { ChangesContext } from "./context.ts";
import { Counts, Diffs } from "./diff.tsx";
import { Alert } from "./widgets.tsx";
import { plural } from "./words.ts";

const STATES = { pending: "Not applied", applied: "In your folder", reverted: "Undone", discarded: "Discarded" };

function consequences({ state, alsoApplies, alsoDiscards, locked }: ChangesInfo): string {
  if (locked || state === "applied") return locked ?? "";
  const applies = alsoApplies > 0 && `Apply takes ${plural(alsoApplies, "earlier turn")} along.`;
  const discards =
    state === "pending" && alsoDiscards > 0 && `Discard takes ${plural(alsoDiscards, "later turn")} along.`;
  return [applies, discards].filter(Boolean).join(" ");
}

/** What a turn changed, as read from the disk, and what can be done with it. */
export function ChangesPanel({ id, isMinor }: { id: string; isMinor?: boolean }): VNode | null {
  const { version, refresh } = useContext(ChangesContext);
  const { value: info, error } = useApi<ChangesInfo>(`changes/${id}`, version);
  const diffs = useApi<FileDiff[]>(`changes/${id}/diffs`).value;
  const drawn = useMemo(() => diffs && <Diffs diffs={diffs} />, [diffs]);
  const { isBusy, problem, act } = useAction();
  if (!info || !diffs) return error ? <p class="notice">{error}</p> : null;
  const { state } = info;
  const sum = (side: "additions" | "deletions"): number => diffs.reduce((all, diff) => all + diff[side], 0);
  const button = (action: ChangeAction, label: string, isPrimary = false): VNode => (
    <button
      key={action}
      type="button"
      class={isPrimary ? "small primary" : "small"}
      disabled={isBusy || Boolean(info.locked)}
      // The second half of a double click would land on the button that takes this one's place.
      onClick={({ detail }) => detail < 2 && act(() => api(`changes/${id}`, { action }).finally(refresh))}
    >
      {label}
    </button>
  );
  return (
    <section class="changes" aria-label="Changes">
      <header>
        <strong>{plural(diffs.length, "file")}</strong>
        <Counts additions={sum("additions")} deletions={sum("deletions")} />
        <span class={`badge ${state}`} role="status">
          {STATES[state]}
        </span>
      </header>
      {drawn}
      {problem && (
        <Alert title={problem}>
          <p>
            These changes stay saved. <code>reins changes show {id}</code> prints their patch.
          </p>
        </Alert>
      )}
      <footer>
        <p>{consequences(info)}</p>
        {state === "pending" && button("discard", "Discard")}
        {state === "applied" ? button("revert", "Undo") : button("apply", "Apply", state === "pending" && !isMinor)}
      </footer>
    </section>
  );
}
