import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { AgentInfo } from "../../../types.ts";
import { MAX_OPEN, type Settings, type ThreadInfo } from "../protocol.ts";
import { useOutage } from "./api.ts";
import { Chat } from "./chat.tsx";
import { Compare, useLanes } from "./compare.tsx";
import { focusPrompt } from "./composer.tsx";
import { ChangesContext, useShared } from "./context.ts";
import { useThread, useThreads } from "./follow.ts";
import { useReturns, useStored } from "./hooks.ts";
import { Icon } from "./icons.tsx";
import { isReady, settingsFor, within } from "./pickers.tsx";
import { Brand, History, Limits, OpenThreads, PendingChanges, ThemeButton } from "./sidebar.tsx";
import { Alert, IconButton } from "./widgets.tsx";

type View = ThreadInfo["kind"];

const VIEWS = { chat: "Chat", compare: "Compare" };

/** The sidebar and the top bar, around a chat or a comparison. */
export function Frame({ first }: { first: AgentInfo }): VNode {
  const { setup, agents } = useShared();
  // Threads outlive a server. Settings go by its name, so that a restart with other flags starts from those.
  const place = `${setup.root} ${setup.scripted}`;
  const [view, setView] = useStored<View>(`${place}.view`, "chat");
  const [ids, setIds] = useStored<Partial<Record<View, string>>>(`${place}.threads`, {});
  const [chosen, setSettings] = useStored<Settings | undefined>(`${setup.id}.settings`, undefined);
  const [lanes, setLanes] = useLanes();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const outage = useOutage();
  const id = ids[view];
  const thread = useThread(id);
  const threads = useThreads(`${id} ${thread.turns.length} ${thread.turns.filter((turn) => turn.end).length}`);
  const find = (agent?: string): AgentInfo | undefined => agents.find((known) => known.id === agent);
  function settingsOf(info?: ThreadInfo): Settings {
    const agent = find(info?.settings[0]?.agent);
    return agent ? within(info?.settings[0] as Settings, agent, setup) : settingsFor(first, setup);
  }
  const settings = chosen ?? settingsOf(threads.find((info) => info.id === ids.chat));
  const ended = threads.flatMap((info) => (info.running ? info.changes : [info.updatedAt, info.changes])).join();
  const [acted, setActed] = useState({});
  const changes = useMemo(() => ({ version: {}, refresh: () => setActed({}) }), [acted, ended, useReturns()]);
  const isWaitedFor = threads.some((info) => info.waiting && info.id !== id);
  const inView = view === "chat" ? [settings] : lanes;
  const shown = [...new Set(inView.map(({ agent }) => agent))].filter((agent) => isReady(find(agent)));

  function show(kind: View, threadId: string | undefined): void {
    setView(kind);
    setIds({ ...ids, [kind]: threadId });
    setMenuOpen(false);
  }
  function open(info?: ThreadInfo): void {
    setSettings(info?.kind === "chat" && info.id !== ids.chat ? settingsOf(info) : settings);
    show(info?.kind ?? view, info?.id);
  }
  function startAnew(): void {
    open();
    // On a narrow window the prompt is hidden until the menu has gone.
    requestAnimationFrame(focusPrompt);
  }
  useEffect(() => (thread.problem ? open() : undefined), [thread.problem]);

  const viewProps = { id, thread, onOpen: open };
  return (
    <ChangesContext.Provider value={changes}>
      <div class={isMenuOpen ? "app menu-open" : "app"}>
        <aside>
          <header>
            <Brand />
            <ThemeButton />
            <IconButton icon="close" label="Close menu" class="narrow-only" onClick={() => setMenuOpen(false)} />
          </header>
          <button type="button" onClick={startAnew}>
            <Icon name="plus" />
            {view === "chat" ? "New conversation" : "New comparison"}
          </button>
          <div class="lists">
            <PendingChanges />
            <OpenThreads threads={threads.slice(0, MAX_OPEN)} current={id} onOpen={open} />
            <History agent={shown[0]} threads={threads} current={id} onOpen={open} />
          </div>
          <div class="gauges">
            {!setup.scripted &&
              !setup.hidesCatalog &&
              shown.map((agent) => <Limits key={agent} agent={agent} version={ended} />)}
          </div>
        </aside>
        <main class={view}>
          <header>
            <IconButton
              icon="menu"
              label="Menu"
              class={isWaitedFor ? "narrow-only marked" : "narrow-only"}
              onClick={() => setMenuOpen(true)}
            />
            <nav class="views" aria-label="View">
              {(Object.keys(VIEWS) as View[]).map((kind) => (
                <button key={kind} type="button" aria-current={kind === view} onClick={() => show(kind, ids[kind])}>
                  <Icon name={kind} />
                  {VIEWS[kind]}
                </button>
              ))}
            </nav>
            <span class="folder" title={setup.root}>
              <Icon name="folder" />
              {setup.root.split(/[\\/]/).at(-1) || setup.root}
            </span>
            {setup.scripted && <span class="badge scripted">Scripted model</span>}
          </header>
          {outage && <Alert title={outage} />}
          {view === "chat" ? (
            <Chat key={id} {...viewProps} settings={settings} onSettings={setSettings} />
          ) : (
            <Compare key={id} {...viewProps} lanes={lanes} onLanes={setLanes} />
          )}
        </main>
      </div>
    </ChangesContext.Provider>
  );
}
