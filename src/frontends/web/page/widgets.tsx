import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { useShared } from "./context.ts";
import { Icon, type IconName } from "./icons.tsx";
import { count } from "./words.ts";

const PREVIEW = 20_000;

export function IconButton(props: { icon: IconName; label: string; class?: string; onClick: () => void }): VNode {
  const { icon, label, onClick } = props;
  return (
    <button
      type="button"
      class={`quiet square ${props.class ?? ""}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from a page on plain HTTP, localhost aside.
      setOutcome("The browser refused: select the text");
    }
  }
  return (
    <button type="button" class="quiet small" aria-label={outcome ?? label} onClick={copy}>
      <Icon name={outcome === "Copied" ? "check" : "copy"} />
      {outcome ?? "Copy"}
    </button>
  );
}

/** Text of any length: past a few screens, the rest waits for a click. */
export function LongText({ text }: { text: string }): VNode {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= PREVIEW) return <>{text}</>;
  return (
    <>
      {text.slice(0, PREVIEW)}
      <button type="button" class="small more" onClick={() => setWhole(true)}>
        Show {count(text.length - PREVIEW)} more characters
      </button>
    </>
  );
}

export function Code({ label, text }: { label: string; text: string }): VNode {
  return (
    <figure class="code">
      <figcaption>
        <span>{label}</span>
        <CopyButton text={text} label={`Copy ${label}`} />
      </figcaption>
      <pre>{text}</pre>
    </figure>
  );
}

/** A `<details>` that draws its content only while open. */
export function Fold(props: { summary: ComponentChildren; class: string; children: ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={props.class} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {props.summary}
        <Icon name="chevron" />
      </summary>
      {isOpen && props.children}
    </details>
  );
}

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <header>
        <h2 id={titleId} class="dialog-title">
          {title}
        </h2>
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}

export function Alert({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="alert" role="alert">
      <Icon name="alert" />
      <div>
        <strong>{title}</strong>
        {children}
      </div>
    </div>
  );
}

export const columnName = (column: number): string => String.fromCharCode("A".charCodeAt(0) + column);

/** An agent has one colour, and so has a column of a comparison. Steps of the golden angle set neighbours far apart. */
export function useTint(agent: string, column?: number): string {
  const { agents } = useShared();
  return `--hue:${45 + 137.5 * (column ?? agents.findIndex(({ id }) => id === agent))}`;
}

export function Avatar({ agent, column }: { agent: string; column?: number }): VNode {
  const name = useShared().nameOf(agent);
  return (
    <span class="avatar" style={useTint(agent, column)} aria-hidden="true">
      {column === undefined ? name.charAt(0) : columnName(column)}
    </span>
  );
}

export function Meter({
  label,
  value,
  max,
  text,
}: {
  label: string;
  value?: number;
  max: number;
  text: string;
}): VNode {
  return (
    <div class="meter">
      <span>{label}</span>
      <b>{text}</b>
      {value === undefined ? <hr /> : <meter aria-label={label} aria-valuetext={text} value={value} max={max || 1} />}
    </div>
  );
}
