// The parts of the protocol that the plugin reads. The spec's stream rules read the rest.

export interface Item {
  id: string;
  changes?: unknown;
  /** The subagents that the item is about, in each of Codex's two forms. */
  receiverThreadIds?: string[];
  agentThreadId?: string;
}

export interface Params {
  threadId?: string;
  turnId?: string;
  turn?: { id: string };
  item?: Item;
  tokenUsage?: { total: { totalTokens: number } };
  rateLimits?: unknown;
}

export interface Notification {
  method: string;
  params: Params;
}

export interface ApprovalRequest {
  threadId: string;
  itemId: string;
  /** Set where one item asks more than once. */
  approvalId?: string;
  command?: string;
  cwd?: string;
  reason?: string;
}

export interface OpenedThread {
  thread: { id: string; path?: string };
  model: string;
}

/** An item as it goes to or comes from the model. */
export interface ModelItem extends Item {
  type: string;
  call_id?: string;
  output?: unknown;
}
