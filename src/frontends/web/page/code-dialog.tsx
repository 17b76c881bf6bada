import type { VNode } from "preact";
import type { TurnCode } from "../protocol.ts";
import { useApi } from "./api.ts";
import { Alert, Code, Dialog } from "./widgets.tsx";

export function CodeDialog({ path, onClose }: { path: string; onClose: () => void }): VNode {
  const { value, error } = useApi<TurnCode>(path);
  return (
    <Dialog title="Copy as code" onClose={onClose}>
      <p class="notice">
        This repeats the turn in a conversation of its own, whose prompt has a record of the earlier turns. The command
        asks nobody, so it denies a call past the posture unless <code>--approve</code> names it.
      </p>
      {error && <Alert title={error} />}
      {value && <Code label="Command line" text={value.commandLine} />}
      {value && <Code label="TypeScript" text={value.program} />}
    </Dialog>
  );
}
