import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type AgentInfo, type ModelInfo, PERMISSIONS, type Permission } from "../../../types.ts";
import type { Settings, Setup } from "../protocol.ts";
import { useApi } from "./api.ts";
import { focusPrompt } from "./composer.tsx";
import { useShared } from "./context.ts";
import { Code } from "./widgets.tsx";

// No model id holds a line break.
const OTHER_MODEL = "\n";

export const isReady = (agent: AgentInfo | undefined): boolean => Boolean(agent?.installed && agent.enabled);

/** The settings with a posture that this agent can hold here, and the operator allows. */
export function within(settings: Settings, agent: AgentInfo, { locked }: Setup): Settings {
  const wanted: Permission[] = [settings.permission, "read-only", "none"];
  const permission = wanted.find((posture) => agent.postures.includes(posture) && !locked.includes(posture));
  return { ...settings, agent: agent.id, permission: permission ?? "read-only" };
}

/** An agent's first settings. The operator's model and effort are one vendor's, so they stay with that agent. */
export function settingsFor(agent: AgentInfo, setup: Setup, from: Partial<Settings> = setup.defaults): Settings {
  const { defaults } = setup;
  const { permission = "read-only", workspace } = from;
  return within(
    { ...((defaults.agent ?? agent.id) === agent.id && defaults), agent: agent.id, permission, workspace },
    agent,
    setup,
  );
}

function Select(props: {
  label: string;
  value: string;
  onChange: (value: string) => void;
  children: ComponentChildren;
}): VNode {
  return (
    <label class="picker">
      <span aria-hidden="true">{props.label}</span>
      <select
        aria-label={props.label}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
      >
        {props.children}
      </select>
    </label>
  );
}

interface PickerProps {
  settings: Settings;
  onChange: (settings: Settings) => void;
}

function ModelPicker({
  settings,
  onChange,
  models,
  usual,
}: PickerProps & { models: ModelInfo[]; usual?: string }): VNode {
  const [isTyping, setTyping] = useState(false);
  const { model = "" } = settings;
  function choose(id: string): void {
    setTyping(id === OTHER_MODEL);
    if (id === OTHER_MODEL) return;
    const efforts: string[] | undefined = models.find((known) => known.id === id)?.efforts;
    const effort = efforts?.includes(settings.effort ?? "") === false ? undefined : settings.effort;
    onChange({ ...settings, model: id || undefined, effort });
  }
  if (isTyping)
    return (
      <label class="picker">
        <span>Model</span>
        <input
          ref={(input) => input?.focus()}
          placeholder="model id"
          onBlur={(event) => choose(event.currentTarget.value.trim() || model)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            focusPrompt();
          }}
        />
      </label>
    );
  const choices = !model || models.some(({ id }) => id === model) ? models : [...models, { id: model }];
  return (
    <Select label="Model" value={model} onChange={choose}>
      <option value="">{usual && usual !== "default" ? `default (${usual})` : "default"}</option>
      {choices.map(({ id, name }: ModelInfo) => (
        <option key={id} value={id}>
          {name ?? id}
        </option>
      ))}
      <option value={OTHER_MODEL}>Another…</option>
    </Select>
  );
}

/** The agent, and the models and efforts that it has. */
export function AgentPickers({ settings, onChange }: PickerProps): VNode {
  const { agents, setup } = useShared();
  const find = (id: string): AgentInfo => agents.find((agent) => agent.id === id) as AgentInfo;
  const agent = find(settings.agent);
  const hasModels = isReady(agent) && agent.options.includes("model");
  const models =
    useApi<ModelInfo[]>(hasModels && !setup.hidesCatalog ? `agents/${agent.id}/models` : undefined).value ?? [];
  const usual = agent.model ?? models.find(({ isDefault }) => isDefault)?.id;
  const ofModel = models.find(({ id }) => id === settings.model)?.efforts;
  const efforts = agent.efforts.filter((effort) => ofModel?.includes(effort) ?? true);
  const group = (label: string, members: AgentInfo[]): VNode | false =>
    members.length > 0 && (
      <optgroup label={label}>
        {members.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </optgroup>
    );
  return (
    <>
      <Select label="Agent" value={agent.id} onChange={(id) => onChange(settingsFor(find(id), setup, settings))}>
        {group("Installed", agents.filter(isReady))}
        {group(
          "Not installed",
          agents.filter((other) => !isReady(other)),
        )}
      </Select>
      {hasModels && <ModelPicker settings={settings} onChange={onChange} models={models} usual={usual} />}
      {isReady(agent) && efforts.length > 0 && (
        <Select
          label="Effort"
          value={settings.effort ?? ""}
          onChange={(value) => onChange({ ...settings, effort: efforts.find((effort) => effort === value) })}
        >
          <option value="">default</option>
          {efforts.map((effort) => (
            <option key={effort}>{effort}</option>
          ))}
        </Select>
      )}
    </>
  );
}

export function PosturePicker(props: {
  postures: readonly Permission[];
  agents: AgentInfo[];
  value: Permission;
  onChange: (permission: Permission) => void;
}): VNode {
  const { locked } = useShared().setup;
  function obstacle(posture: Permission): string {
    if (!props.agents.some(({ postures }) => postures.includes(posture))) return " (not on this machine)";
    return locked.includes(posture) ? ` (needs --allow ${posture})` : "";
  }
  return (
    <Select label="Posture" value={props.value} onChange={(permission) => props.onChange(permission as Permission)}>
      {props.postures.map((posture) => (
        <option key={posture} value={posture} disabled={Boolean(obstacle(posture))}>
          {posture + obstacle(posture)}
        </option>
      ))}
    </Select>
  );
}

/** What the agent of a chat may do, and where. */
export function PosturePickers({ settings, onChange, agent }: PickerProps & { agent: AgentInfo }): VNode {
  const { workspace = "in-place", permission } = settings;
  const { locked } = useShared().setup;
  const hasChoice = workspace === "copy" || !locked.includes("edit");
  return (
    <>
      <PosturePicker
        postures={PERMISSIONS}
        agents={[agent]}
        value={permission}
        onChange={(chosen) => onChange({ ...settings, permission: chosen })}
      />
      {hasChoice && (
        <Select
          label="Workspace"
          value={workspace}
          onChange={(chosen) => onChange({ ...settings, workspace: chosen as "copy" })}
        >
          <option value="in-place">in place</option>
          <option value="copy">a copy</option>
        </Select>
      )}
    </>
  );
}

export function InstallHint({ agent }: { agent: AgentInfo }): VNode {
  return (
    <section class="install">
      <h2>{agent.name} is not installed</h2>
      <p>Install it and sign in, then reload this page.</p>
      {agent.install && <Code label="Install command" text={agent.install} />}
    </section>
  );
}
