import type { VNode } from "preact";
import type { AgentInfo, Permission } from "../../../types.ts";
import { type Example, MAX_COMPARED, type Settings, type ThreadInfo } from "../protocol.ts";
import { api, useAction } from "./api.ts";
import type { ViewProps } from "./chat.tsx";
import { Composer } from "./composer.tsx";
import { useShared } from "./context.ts";
import { useStored } from "./hooks.ts";
import { Icon } from "./icons.tsx";
import { Lane } from "./lane.tsx";
import { AgentPickers, InstallHint, isReady, PosturePicker, settingsFor } from "./pickers.tsx";
import { Prompt } from "./reply.tsx";
import { Avatar, IconButton } from "./widgets.tsx";

const POSTURES: Permission[] = ["read-only", "edit"];

function useCandidates(): Settings[] {
  const { agents, setup } = useShared();
  const able = agents.filter((agent) => isReady(agent) && agent.postures.includes("read-only"));
  return (able.length > 0 ? able : agents).map((agent) => settingsFor(agent, setup));
}

/** The agents of the next comparison. */
export function useLanes(): [Settings[], (lanes: Settings[]) => void] {
  return useStored(`${useShared().setup.id}.lanes`, useCandidates().slice(0, 2));
}

function Welcome({ lanes }: { lanes: Settings[] }): VNode {
  return (
    <section class="welcome">
      <div class="avatars">
        {lanes.map(({ agent }, index) => (
          <Avatar key={index} agent={agent} column={index} />
        ))}
      </div>
      <h2>One prompt, side by side</h2>
      <p>Ask up to four agents at once, or one agent with different models. Let them edit, and apply the best diff.</p>
    </section>
  );
}

export function Compare(props: ViewProps & { lanes: Settings[]; onLanes: (lanes: Settings[]) => void }): VNode {
  const { id, thread, onOpen, lanes, onLanes } = props;
  const { agents, setup } = useShared();
  const { turns, isRunning } = thread;
  const [first] = turns;
  const action = useAction();
  const startsWithEdit = setup.defaults.permission === "edit" && !setup.locked.includes("edit");
  const [permission, setPermission] = useStored<Permission>(
    `${setup.id}.compared`,
    startsWithEdit ? "edit" : "read-only",
  );
  const chosen = lanes.map(({ agent }) => agents.find((known) => known.id === agent) as AgentInfo);
  const missing = chosen.find((agent) => !isReady(agent));
  const candidates = useCandidates();
  const next = candidates.find(({ agent }) => lanes.every((lane) => lane.agent !== agent)) ?? candidates[0];

  async function start(
    prompt: string,
    example: Example | undefined,
    all: Settings[],
    posture?: Permission,
  ): Promise<void> {
    const bare = all.map(({ agent, model, effort }) => ({ agent, model, effort }));
    onOpen(await api<ThreadInfo>("compare", { prompt, example, lanes: bare, permission: posture }));
  }
  const runAgain = (): unknown =>
    first &&
    action.act(() =>
      start(
        first.prompt,
        first.example,
        turns.map(({ settings }) => settings),
        first.settings.permission,
      ),
    );
  const checking = setup.check ? `, and must pass ${setup.check}` : "";
  const isEdit = (isRunning ? first?.settings.permission : permission) === "edit";

  return (
    <>
      <div class="scroller">
        <div>
          {missing && <InstallHint agent={missing} />}
          {!id && !missing && <Welcome lanes={lanes} />}
          {id && first && (
            <div class="comparison">
              <header>
                <button type="button" class="small" disabled={isRunning || action.isBusy} onClick={runAgain}>
                  <Icon name="again" />
                  Run again
                </button>
                <Prompt text={first.prompt} />
              </header>
              <div class={`lanes of-${turns.length}`}>
                {turns.map((_, column) => (
                  <Lane key={column} id={id} turns={turns} column={column} />
                ))}
              </div>
            </div>
          )}
        </div>
      </div>
      <Composer
        name={id ?? "compare"}
        placeholder="Ask them all"
        isRunning={isRunning}
        canSend={!missing}
        action={action}
        hint={
          isEdit
            ? `Each agent edits a copy of its own${checking}.`
            : "Each agent can read, and changes none of your files."
        }
        onSend={(prompt, example) => start(prompt, example, lanes, permission)}
        onStop={() => api(`threads/${id}/stop`, {})}
      >
        {lanes.map((lane, index) => (
          <fieldset key={index} aria-label={`Agent ${index + 1}`}>
            <AgentPickers settings={lane} onChange={(changed) => onLanes(lanes.with(index, changed))} />
            {lanes.length > 1 && (
              <IconButton icon="close" label="Remove" onClick={() => onLanes(lanes.toSpliced(index, 1))} />
            )}
          </fieldset>
        ))}
        {next && lanes.length < MAX_COMPARED && (
          <button type="button" class="quiet small" onClick={() => onLanes([...lanes, next])}>
            <Icon name="plus" />
            Add agent
          </button>
        )}
        <PosturePicker postures={POSTURES} agents={chosen} value={permission} onChange={setPermission} />
      </Composer>
    </>
  );
}
