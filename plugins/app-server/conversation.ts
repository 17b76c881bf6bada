import { type Conversation, type ConversationRequest, ignore, onAbort, type Turn } from "../../src/plugin.ts";
import { renewInstructions } from "./instructions.ts";
import type { ApprovalRequest, Item, ModelItem, Notification, OpenedThread } from "./protocol.ts";
import type { Server, ThreadListener } from "./server.ts";
import { Thread } from "./thread.ts";

/** A thread, and those of its subagents. */
class CodexConversation implements Conversation, ThreadListener {
  readonly main: Thread;
  readonly #server: Server;
  readonly #model: string;
  readonly #threads = new Map<string, Thread>();
  /** The patches under way: a request to approve one holds only its id. */
  readonly #patches = new Map<string, unknown>();
  /** The model's calls that have no item yet. */
  readonly #untold = new Map<string, object>();
  #turn: Turn | undefined;
  #started: Promise<unknown> | undefined;

  constructor(server: Server, { thread, model }: OpenedThread) {
    this.#server = server;
    this.#model = model;
    this.main = this.#adopt(thread.id);
  }

  async turn(turn: Turn): Promise<void> {
    const { main } = this;
    const images = turn.images.map(({ path }) => ({ type: "localImage", path }));
    const input = [{ type: "text", text: turn.prompt }, ...images];
    this.#turn = turn;
    turn.report({ type: "session.started", sessionRef: main.id, model: this.#model });
    // Until `turn/started`, Codex refuses to steer or interrupt the turn that it has accepted.
    this.#started = Promise.all([main.next("turn/started"), main.call("turn/start", { ...turn.params, input })]);
    const aborted = new Promise<void>((resolve) => onAbort(turn.signal, resolve));
    try {
      await Promise.all([this.#started, Promise.race([main.next("turn/completed"), aborted])]);
      if (turn.signal.aborted) await main.halt();
      // A subagent must not go on working and spending after the Result.
      for (const thread of this.#threads.values())
        if (thread !== main && (thread.turnId || turn.signal.aborted)) await thread.halt();
    } finally {
      this.#turn = undefined;
      this.#patches.clear();
    }
  }

  async steer(text: string): Promise<void> {
    await this.#started;
    if (!this.main.turnId) throw new Error("The turn is over.");
    await this.main.call("turn/steer", { expectedTurnId: this.main.turnId, input: [{ type: "text", text }] });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads.values()].map((thread) => thread.close()));
    for (const id of this.#threads.keys()) this.#server.release(id);
  }

  hear(notification: Notification): void {
    const { method, params } = notification;
    const thread = this.#threads.get(params.threadId as string) as Thread;
    if (!thread.follow(notification)) return;
    const { parentId } = thread;
    if (method === "turn/completed")
      this.#turn?.record({ ...notification, parentId, rateLimits: this.#server.rateLimits });
    else this.#turn?.record(parentId ? { ...notification, parentId } : notification);
    if (params.item) this.#note(params.item);
    if (method === "rawResponseItem/completed") this.#followCall(params.item as ModelItem, parentId);
  }

  async approve({ itemId, approvalId, command, cwd, reason }: ApprovalRequest): Promise<boolean> {
    const changes = this.#patches.get(itemId);
    const call = changes
      ? { name: "file_change", input: { changes } }
      : { name: "command_execution", input: { command, cwd, reason } };
    const id = approvalId ?? itemId;
    if (await this.#turn?.approve({ id, ...call })) return true;
    // A refusal has no field for words, but what is steered in goes with the next request.
    const why = this.#turn?.reasonFor(id);
    if (why) await this.steer(`That tool call was denied: ${why}`).catch(ignore);
    return false;
  }

  /** Codex makes no item of a call that its sandbox refuses at once, so only the model's own items tell of that. */
  #followCall({ type, call_id: id = "", ...rest }: ModelItem, parentId?: string): void {
    const call = this.#untold.get(id);
    if (type.endsWith("_call")) this.#untold.set(id, rest);
    else if (call)
      this.#turn?.record({ method: "item/untold", params: { ...call, id, output: rest.output }, parentId });
    if (call) this.#untold.delete(id);
  }

  #note({ id, changes, agentThreadId, receiverThreadIds = [] }: Item): void {
    this.#untold.delete(id);
    if (changes) this.#patches.set(id, changes);
    for (const threadId of agentThreadId ? [agentThreadId] : receiverThreadIds)
      if (!this.#threads.has(threadId)) this.#adopt(threadId, id);
  }

  #adopt(id: string, parentId?: string): Thread {
    const thread = new Thread(this.#server, id, parentId);
    this.#threads.set(id, thread);
    this.#server.claim(id, this);
    return thread;
  }
}

async function openThread(server: Server, { cwd, resume, fork, params }: ConversationRequest): Promise<OpenedThread> {
  if (!resume) return server.call("thread/start", { ...params, cwd });
  const reopening = { ...params, cwd, threadId: resume, excludeTurns: true };
  if (fork) return server.call("thread/fork", reopening);
  // Codex refuses a second process, but within one it would join the two and ignore these parameters.
  if (server.inUse.has(resume))
    throw new Error(
      `The conversation ${resume} is in use by another run or session. Let that end, or pass fork: true.`,
    );
  server.inUse.add(resume);
  return server.call<OpenedThread>("thread/resume", reopening).catch((error) => {
    server.release(resume);
    throw error;
  });
}

export async function openConversation(server: Server, request: ConversationRequest): Promise<Conversation> {
  const opened = await openThread(server, request);
  const conversation = new CodexConversation(server, opened);
  const { developerInstructions } = request.params;
  if (request.resume && typeof developerInstructions === "string")
    await renewInstructions(conversation.main, opened.thread.path, developerInstructions);
  return conversation;
}
