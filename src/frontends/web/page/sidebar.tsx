import type { VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { ConversationInfo, UsageLimits } from "../../../types.ts";
import { type ChangesInfo, MAX_OPEN, type ThreadInfo } from "../protocol.ts";
import { withoutScript } from "../turns.ts";
import { api, useAction, useApi, useOutage } from "./api.ts";
import { ChangesPanel } from "./changes.tsx";
import { ChangesContext, useShared } from "./context.ts";
import { useStored } from "./hooks.ts";
import { Icon } from "./icons.tsx";
import { Alert, Dialog, IconButton, Meter } from "./widgets.tsx";
import { percent, relativeTime } from "./words.ts";

interface ListProps {
  threads: ThreadInfo[];
  current?: string;
  onOpen: (thread: ThreadInfo) => void;
}

function ThreadRows({ threads, current, onOpen }: ListProps): VNode[] {
  const { nameOf } = useShared();
  const isOut = Boolean(useOutage());
  return threads.map((thread) => (
    <button
      key={thread.id}
      type="button"
      class="quiet row"
      aria-current={thread.id === current}
      onClick={() => onOpen(thread)}
    >
      <span>{thread.title || "Untitled"}</span>
      <small class={thread.running && !isOut ? "working" : ""}>
        {thread.waiting && !isOut && <b>Waiting for you · </b>}
        {thread.settings.map(({ agent }) => nameOf(agent)).join(" · ")}
      </small>
    </button>
  ));
}

export function OpenThreads(props: ListProps): VNode | null {
  if (props.threads.length === 0) return null;
  return (
    <nav aria-label="Open conversations">
      <h2>Open</h2>
      <ThreadRows {...props} />
    </nav>
  );
}

/** The page's own older threads, then what the agent has stored of other conversations in this folder. */
export function History({ agent, ...props }: ListProps & { agent?: string }): VNode {
  const { threads, onOpen } = props;
  const { nameOf } = useShared();
  const { value, error } = useApi<ConversationInfo[]>(agent && `agents/${agent}/conversations`, threads.at(-1)?.id);
  const { problem, act } = useAction();
  const own = new Set(threads.flatMap(({ sessionRefs }) => sessionRefs));
  const others = value?.filter(({ sessionRef }) => !own.has(sessionRef));
  const older = threads.slice(MAX_OPEN);
  const open = (sessionRef: string): unknown =>
    act(async () => onOpen(await api<ThreadInfo>("resume", { agent, sessionRef })));
  return (
    <nav aria-label="History">
      <h2>Earlier</h2>
      {problem && <Alert title={problem} />}
      <ThreadRows {...props} threads={older} />
      {others?.map(({ sessionRef, title = "", updatedAt }) => (
        <button key={sessionRef} type="button" class="quiet row" onClick={() => open(sessionRef)}>
          <span>{withoutScript(title) || "Untitled"}</span>
          <small>
            {nameOf(agent ?? "")} · {relativeTime(updatedAt)}
          </small>
        </button>
      ))}
      {!others?.length && older.length === 0 && (
        <p>{error ?? (others || !agent ? "Nothing yet in this folder." : "Looking…")}</p>
      )}
    </nav>
  );
}

/** What is in no checkout yet, also from a chat that is gone, a command or a server that was killed. */
export function PendingChanges(): VNode {
  const pending = useApi<ChangesInfo[]>("changes", useContext(ChangesContext).version).value ?? [];
  const [shown, show] = useState<ChangesInfo>();
  return (
    <>
      {pending.length > 0 && (
        <nav aria-label="Pending changes">
          <h2>Not applied yet</h2>
          {pending.map((changes) => (
            <button key={changes.id} type="button" class="quiet row" onClick={() => show(changes)}>
              <span>{changes.title}</span>
              <small>{relativeTime(changes.savedAt)}</small>
            </button>
          ))}
        </nav>
      )}
      {shown && (
        <Dialog title={shown.title} onClose={() => show(undefined)}>
          <ChangesPanel id={shown.id} />
        </Dialog>
      )}
    </>
  );
}

export function Limits({ agent, version }: { agent: string; version: unknown }): VNode | null {
  const limits = useApi<UsageLimits>(`agents/${agent}/usage`, version).value;
  const title = `Plan limits of ${useShared().nameOf(agent)}`;
  if (!limits?.available) return null;
  return (
    <section class="limits" aria-label={title}>
      <h2>
        {title} {limits.plan && <span class="badge">{limits.plan}</span>}
      </h2>
      {limits.windows.map(({ name, usedPercent, resetsAt }) => (
        <div key={name} class={usedPercent >= 90 ? "nearly-spent" : ""}>
          <Meter label={name} value={usedPercent} max={100} text={`${percent(usedPercent)} used`} />
          {resetsAt && <small>Resets {relativeTime(resetsAt)}</small>}
        </div>
      ))}
    </section>
  );
}

export function Brand(): VNode {
  return (
    <h1 class="brand">
      <Icon name="logo" />
      Reins
    </h1>
  );
}

export function ThemeButton(): VNode {
  const [chosen, choose] = useStored("theme", "", localStorage);
  useEffect(() => {
    document.documentElement.style.colorScheme = chosen;
  }, [chosen]);
  function toggle(): void {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const opposite = system === "dark" ? "light" : "dark";
    choose(chosen === opposite ? "" : opposite);
  }
  return <IconButton icon="theme" label="Switch between light and dark" onClick={toggle} />;
}
