import type { VNode } from "preact";

const PATHS = {
  logo: "M6 19v-8a6 6 0 0 1 6-6h6M12 19v-4a4 4 0 0 1 4-4h2",
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  compare: "M4 4h6v16H4zM14 4h6v16h-6z",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  check: "M5 13l4.5 4.5L19 7",
  again: "M5 12a7 7 0 1 0 2.3-5.2L5 9M5 4v5h5",
  chevron: "M9 6l6 6-6 6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  folder: "M3 5h6l2 3h10v11H3z",
  theme: "M12 3a9 9 0 1 0 9 9 6.5 6.5 0 0 1-9-9z",
  shield: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6z",
  alert: "M12 4l9.5 16h-19zM12 10v4M12 17v.01",
  read: "M6 3h8l5 5v13H6zM10 13h5M10 17h5",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  execute: "M5 7l5 5-5 5M13 18h6",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l5 5",
  fetch: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  other: "M13 3L5 14h6l-1 7 9-11h-7z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
