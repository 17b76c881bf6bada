import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { AgentInfo } from "../../../types.ts";
import type { Setup } from "../protocol.ts";
import { useApi, useOutage } from "./api.ts";
import { type Shared, SharedContext } from "./context.ts";
import { Frame } from "./frame.tsx";
import { Brand } from "./sidebar.tsx";
import { Alert } from "./widgets.tsx";

export function App({ setup }: { setup: Setup | undefined }): VNode {
  const known = useApi<AgentInfo[]>("agents");
  const outage = useOutage();
  const shared = useMemo((): Shared | undefined => {
    const agents = known.value
      ?.filter((agent) => agent.enabled)
      .sort((a, b) => Number(b.installed) - Number(a.installed));
    const nameOf = (id: string): string => agents?.find((agent) => agent.id === id)?.name ?? id;
    return setup && agents && { setup, agents, nameOf };
  }, [known.value]);
  const agents = shared?.agents ?? [];
  const first = agents.find(({ id }) => id === setup?.defaults.agent) ?? agents[0];
  if (!first) {
    const problem = outage ?? known.error ?? (shared && "No agent is both installed and switched on in your config.");
    return (
      <main class="splash">
        <Brand />
        {problem && <Alert title={problem} />}
      </main>
    );
  }
  return (
    <SharedContext.Provider value={shared}>
      <Frame first={first} />
    </SharedContext.Provider>
  );
}
