import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { AgentInfo } from "../../../types.ts";
import type { Example, Settings, ThreadInfo } from "../protocol.ts";
import type { Turn } from "../turns.ts";
import { api, useAction } from "./api.ts";
import { Composer, focusPrompt } from "./composer.tsx";
import { useShared } from "./context.ts";
import type { Followed } from "./follow.ts";
import { Icon } from "./icons.tsx";
import { AgentPickers, InstallHint, isReady, PosturePickers } from "./pickers.tsx";
import { Byline, Prompt, Reply } from "./reply.tsx";
import { Scroller } from "./scroller.tsx";
import type { OnAnswer } from "./tool.tsx";
import { Avatar } from "./widgets.tsx";
import { abilityOf } from "./words.ts";

export interface ViewProps {
  id: string | undefined;
  thread: Followed;
  onOpen: (thread?: ThreadInfo) => void;
}

function Exchange(props: { turn: Turn; codePath: string; onAnswer: OnAnswer; onAgain?: () => void }): VNode {
  const { turn, onAgain } = props;
  return useMemo(
    () => (
      <article class="turn">
        {turn.prompt && <Prompt text={turn.prompt} />}
        <Byline turn={turn} />
        <Reply {...props}>
          {onAgain && (
            <button type="button" class="small" onClick={onAgain}>
              <Icon name="again" />
              Send again
            </button>
          )}
        </Reply>
      </article>
    ),
    [turn, onAgain],
  );
}

function Welcome({ agent }: { agent: AgentInfo }): VNode {
  return (
    <section class="welcome">
      <Avatar agent={agent.id} />
      <h2>Put {agent.name} to work</h2>
      <p>
        {useShared().setup.scripted
          ? "The agent and its tools are real. The model is scripted, so you need no account: try an example below."
          : "Watch what it reads and runs, review what it changes, then copy the turn as code."}
      </p>
    </section>
  );
}

export function Chat(props: ViewProps & { settings: Settings; onSettings: (settings: Settings) => void }): VNode {
  const { id, thread, settings, onOpen, onSettings } = props;
  const { turns, isRunning } = thread;
  const { agents, setup } = useShared();
  const find = ({ agent }: Settings): AgentInfo | undefined => agents.find((known) => known.id === agent);
  const agent = find(settings) as AgentInfo;
  const action = useAction();
  const last = turns.at(-1);

  async function send(prompt: string, example?: Example): Promise<void> {
    onOpen(
      await api<ThreadInfo>("chat", { thread: id, prompt, example, settings: { workspace: "in-place", ...settings } }),
    );
    thread.follow();
  }
  const answer: OnAnswer = (key, given) => {
    void action.act(() => api(`threads/${id}/answer`, { key, ...given }));
    focusPrompt();
  };
  const mayRepeat = last?.end && last.end.status !== "completed" && last.prompt && !action.isBusy;
  const sendAgain = mayRepeat ? () => action.act(() => send(last.prompt, last.example)) : undefined;
  const describe = (each: Settings): string =>
    abilityOf(each, find(each), setup.mayApprove && each.permission === "read-only");
  const [now, next] = [describe(isRunning && last ? last.settings : settings), describe(settings)];

  return (
    <>
      <Scroller turnCount={turns.length}>
        {!id && isReady(agent) && <Welcome agent={agent} />}
        <div class="transcript" role="log" aria-label="Conversation">
          {turns.map((turn, index) => (
            <Exchange
              key={index}
              turn={turn}
              codePath={`threads/${id}/code/${index}`}
              onAnswer={answer}
              onAgain={turn === last ? sendAgain : undefined}
            />
          ))}
        </div>
        {!isReady(agent) && <InstallHint agent={agent} />}
      </Scroller>
      <Composer
        name={id ?? "chat"}
        placeholder={`Message ${agent.name}`}
        isRunning={isRunning}
        canSend={isReady(agent)}
        action={action}
        hint={now === next ? next : `In this turn, ${now} Your new choice applies from the next turn.`}
        onSend={send}
        onStop={() => api(`threads/${id}/stop`, {})}
      >
        <AgentPickers settings={settings} onChange={onSettings} />
        {isReady(agent) && <PosturePickers settings={settings} onChange={onSettings} agent={agent} />}
      </Composer>
    </>
  );
}
