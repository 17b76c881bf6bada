import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Example } from "../protocol.ts";
import { type Action, useOutage } from "./api.ts";
import { useShared } from "./context.ts";
import { useStored } from "./hooks.ts";
import { Icon, type IconName } from "./icons.tsx";
import { Alert } from "./widgets.tsx";

const EXAMPLES: { example: Example; icon: IconName; label: string; prompt: string }[] = [
  { example: "read", icon: "read", label: "A tool call", prompt: "Have a look at this project." },
  { example: "write", icon: "shield", label: "An approval", prompt: "Leave me a note in a new file." },
  { example: "shell", icon: "execute", label: "A command", prompt: "Say hello from a shell." },
  { example: "question", icon: "chat", label: "A question", prompt: "Tidy the code, and ask me how." },
  { example: "stream", icon: "stop", label: "A long answer to stop", prompt: "Count slowly, and keep going." },
];

export const focusPrompt = (): void => document.querySelector("textarea")?.focus();

interface ComposerProps {
  /** Names the draft, which outlives a reload. */
  name: string;
  placeholder: string;
  isRunning: boolean;
  canSend: boolean;
  action: Action;
  hint: string;
  onSend: (prompt: string, example?: Example) => Promise<void>;
  onStop: () => Promise<unknown>;
  children: ComponentChildren;
}

export function Composer(props: ComposerProps): VNode {
  const { placeholder, action } = props;
  const { setup } = useShared();
  const isOut = Boolean(useOutage());
  const [draft, setDraft] = useStored(`${props.name}.draft`, "");
  const latest = useRef(draft);
  latest.current = draft;
  const isRunning = props.isRunning && !isOut;
  const isFree = props.canSend && !isRunning && !isOut && !action.isBusy;
  const stop = (): unknown => action.act(props.onStop);
  useEffect(focusPrompt, []);

  function send(text: string, example?: Example): void {
    if (!isFree || !text.trim()) return;
    focusPrompt();
    // A draft is cleared only once the server has it.
    void action.act(() => props.onSend(text, example).then(() => latest.current === text && setDraft("")));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Escape" && isRunning) stop();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    send(draft);
  }

  return (
    <div class="composer">
      {action.problem && <Alert title={action.problem} />}
      {setup.scripted && (
        <div class="examples">
          <span>Try</span>
          {EXAMPLES.map(({ example, icon, label, prompt }) => (
            <button key={example} type="button" class="small" disabled={!isFree} onClick={() => send(prompt, example)}>
              <Icon name={icon} />
              {label}
            </button>
          ))}
        </div>
      )}
      <div class="box">
        <textarea
          aria-label="Prompt"
          placeholder={placeholder}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="controls">
          <div class="pickers">{props.children}</div>
          {/* Not in the place of Send, where the second half of a double click would land on it. */}
          {isRunning && (
            <button type="button" class="go" onClick={stop}>
              <Icon name="stop" />
              Stop
            </button>
          )}
          <button type="button" class="go primary" disabled={!isFree || !draft.trim()} onClick={() => send(draft)}>
            <Icon name="send" />
            Send
          </button>
        </div>
      </div>
      <p class="hint">
        <span>{props.hint}</span>
        <span class="keys">Enter sends · Shift+Enter adds a line · Esc stops</span>
      </p>
    </div>
  );
}
