import { deferred } from "../util/timing.ts";

/** Whoever takes turns in a conversation. */
export interface Speaker {
  /** Another is about to add to the conversation, which a process that holds it open would never learn. */
  giveWay(): Promise<void>;
}

/** For all instances in this process: the last in line at each conversation, and when it will be done. */
const lines = new Map<string, { speaker: Speaker; done: Promise<void>; isDone: boolean }>();

export interface Place {
  /** Resolves when it is this speaker's turn. Absent if it is now. */
  wait?: Promise<void>;
  /** Whether another's turn is under way. */
  isBehind: boolean;
  /** Ends the turn. With `staysOpen`, the speaker is asked to give way before another comes. */
  leave(staysOpen: boolean): void;
}

/** Two turns that resume one conversation at once would each write a branch, and the vendor would keep only one. */
export function queueAt(conversation: string, speaker: Speaker): Place {
  const ahead = lines.get(conversation);
  const wait = ahead && (ahead.speaker === speaker ? ahead.done : ahead.done.then(() => ahead.speaker.giveWay()));
  const left = deferred<void>();
  const own = { speaker, done: Promise.resolve(wait).then(() => left.promise), isDone: false };
  lines.set(conversation, own);
  return {
    wait,
    isBehind: Boolean(ahead && !ahead.isDone),
    leave(staysOpen) {
      own.isDone = true;
      left.resolve();
      if (!staysOpen) void own.done.then(() => lines.get(conversation) === own && lines.delete(conversation));
    },
  };
}
