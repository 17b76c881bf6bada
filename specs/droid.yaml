# yaml-language-server: $schema=../schema/agent.schema.json
id: droid
name: Factory Droid
binary: droid
install: curl -fsSL https://app.factory.ai/cli | sh
login: droid
verified: { version: 0.225.2 }
notes:
  - Resume, fork and `acp` need a Factory login. They rest on Droid's help and docs, and were never run.
  - With `baseUrl` the run has no login, so it needs a `model` and cannot be resumed.
  - A checkout with `.factory/settings.json` needs the OS sandbox, which hides it.
  - Name in `inheritEnv` any variable that a custom model in your Droid settings reads its key from.
  - Droid takes a stream that ends early for a whole reply. Only its missing usage shows it, so an endpoint must send usage.
  - Droid has no switch for its telemetry, and retries a rate limit in silence for about 90 seconds.
env:
  keys: [FACTORY_API_KEY]
  pass: [FACTORY_*]
  drop: [FACTORY_RUNTIME_SETTINGS_*, FACTORY_APPEND_SYSTEM_PROMPT, FACTORY_SESSION_*, DROID_PARENT_SESSION_ID]
home:
  env: FACTORY_HOME_OVERRIDE
  default: "~"
  keep: [.factory/sessions/, .factory/bin/]
  # The login is kept in files at the top of .factory, which must stay writable for it to be renewed.
  writable: [.factory/]
  protect: [.factory/settings.json, .factory/settings.local.json, .factory/config.json, .factory/hooks.json,
    .factory/mcp.json, .factory/hooks/, .factory/plugins/, .factory/droids/, .factory/commands/, .factory/skills/,
    .factory/AGENTS.md]
executes: &executes [.factory/hooks.json, .factory/settings.json, .factory/settings.local.json, .factory/config.json,
  .factory/mcp.json]
tools:
  read: [Read]
  edit: [Create, Edit, ApplyPatch]
  execute: [Execute]
  search: [Grep, Glob, LS]
  fetch: [FetchUrl, WebSearch]
  other: ["MCP:*", "*___*", Task*, TodoWrite, ToolSearch, Skill, ConnectorSearch, GenerateImage, AskUser]
toolInput: { path: { $first: [$.file_path, $.directory_path, $.path] }, oldText: $.old_str, newText: $.new_str }
mcpShape: { bridge: { timeout: 86400000 } }
denials: not available|not permitted|EROFS
errors:
  - { match: insufficient permission, kind: permission-denied }
auto: [cli]
shared:
  env: { FACTORY_DROID_AUTO_UPDATE_ENABLED: "false", FACTORY_DISABLE_SETTINGS_PERSISTENCE: "true" }
  defuse: { start: [/], mention: "@", pattern: '(?<=\s)/[\w-]+(?![\w./-])' }
transports:
  cli:
    args: [exec, --output-format, stream-json, --settings, "{dir}/settings.json"]
    files: { settings.json: {} }
    also:
      # The autonomy levels go by the model's own word for a command's risk, so the tool list is the limit.
      # TodoWrite is harmless, and keeps the list from being empty, which would mean every tool.
      - unless: { permission: full }
        args: [--auto, high, --only-tools, "TodoWrite,{vars.tools|except:denyTools}"]
    isolated:
      files: { settings.json: { hooks: { hooksDisabled: true } } }
      # Their custom models outrank the user's, and would get the prompt and any key that they name.
      hide: [.factory/settings.json, .factory/settings.local.json, .factory/config.json]
      also:
        - { when: { mcp: null }, files: { settings.json: { mcpPolicy: { enabled: true, allowlist: [] } } } }
        # That policy cannot tell the caller's servers from the checkout's.
        - { when: { mcp: $any }, hide: *executes }
    permissions:
      none: { enforcedBy: vendor }
      read-only: { enforcedBy: both, vars: { tools: [Read, LS, Grep, Glob] } }
      edit: { enforcedBy: sandbox, vars: { tools: [Read, LS, Grep, Glob, Create, Edit, ApplyPatch] } }
      full: { args: [--skip-permissions-unsafe] }
    options:
      model:
        also:
          - { when: { baseUrl: null }, args: [--model, "{model}"] }
          - { when: { baseUrl: $any }, args: [--model, "custom:{model}"] }
      resume:
        args: [--session-id, "{resume}"]
        also: &needsLogin
          - { when: { baseUrl: $any }, refuse: "droid resumes only on a Factory login, not with baseUrl." }
      fork: { args: [--fork, "{resume}"], also: *needsLogin }
      appendSystemPrompt:
        args: [--append-system-prompt-file, "{dir}/append.md"]
        files: { append.md: "{appendSystemPrompt}" }
      mcp:
        homeFiles: { .factory/mcp.json: { mcpServers: "{mcpServers}" } }
        also: [{ each: mcp, unless: { permission: none }, vars: { tools: ["MCP:{item.key}"] } }]
      baseUrl:
        needs: [model]
        env: { FACTORY_API_KEY: null }
        files:
          settings.json:
            customModels:
              # Without an effort of its own, a custom model is sent none.
              - { provider: generic-chat-completion-api, model: "{model}", baseUrl: "{apiUrl}", apiKey: "{apiKey}",
                  reasoningEffort: "{effort}" }
      apiKey: { also: [{ when: { baseUrl: null }, env: &key { FACTORY_API_KEY: "{apiKey}" } }] }
      allowTools: { vars: { tools: "{allowTools}" } }
      denyTools:
        also:
          - { each: denyRules, when: { item.pattern: $any }, refuse: "droid denies whole tools, not rules." }
          - { when: { permission: full }, args: [--remove-tools, "{denyTools}"] }
    effort: { levels: [minimal, low, medium, high, xhigh, max], args: [--reasoning-effort, "{effort}"] }
    stream:
      rules:
        - when: { type: system, subtype: init }
          emit: { type: session.started, sessionRef: $.session_id, model: $.model }
        - { when: { type: reasoning }, emit: { type: reasoning, text: $.text } }
        - { when: { type: message, role: assistant }, emit: { type: message, text: $.text } }
        - { when: { type: message, role: assistant }, emit: { type: finish, reason: unknown } }
        - { when: { type: tool_call }, emit: { type: tool.call, id: $.id, name: $.toolName, input: $.parameters } }
        - when: { type: tool_result }
          emit: { type: tool.result, id: { $first: [$.toolCallId, $.id] }, output: { $first: [$.value, $.error.message] },
            isError: $.isError }
        - when: { type: completion }
          emit: { type: usage, from: $.usage, shape: anthropic }
        - { when: { type: completion }, emit: { type: answer, text: $.finalText }, end: completed }
        - { when: { type: error }, emit: { type: error, message: $.message }, end: failed }
      # It takes a stream that ends early for a whole reply. Only the missing usage shows it.
      sideFile:
        path: "{home}/.factory/sessions/*/{sessionRef}.settings.json"
        format: json
        rules: [{ when: { lastCallTokenUsage: { inputTokens: 0, outputTokens: 0 } }, emit: { type: finish,
          reason: incomplete } }]
  acp:
    note: From Droid's docs and package alone, since it needs a Factory login. `auto` leaves it out.
    args: [exec, --output-format, acp]
    isolated: { hide: *executes }
    permissions:
      read-only: { enforcedBy: sandbox, session: { mode: normal } }
      edit: { enforcedBy: sandbox, session: { mode: normal, allow: [{ kind: edit }] } }
      full: { session: { mode: auto-high } }
    options: { model: { turn: { model: "{model}" } }, resume: {}, images: {}, mcp: {}, apiKey: { env: *key } }
    effort: { levels: [minimal, low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
models:
  args: [exec, --help]
  format: text
  rules:
    - when: { line: { $match: '^  (custom:\S+|[a-z][\w.]*-[\w.-]+) {2,}\S' } }
      emit:
        type: model
        id: { $capture: [$.line, '(\S+)'] }
        name: { $capture: [$.line, '\S {2,}(.*?)( \(default\))?$'] }
        isDefault: { $capture: [$.line, '\((default)\)$'] }
history:
  path: "{home}/.factory/sessions/*/{sessionRef}.jsonl"
  rules:
    - { when: { type: session_start }, emit: { type: conversation, sessionRef: $.id, cwd: $.cwd } }
    - when: { type: message }
      unless: { id: { $match: ^context- } }
      emit: { type: entry, id: $.id, role: $.message.role, timestamp: $.timestamp }
    - each: $.message.content
      unless: { id: { $match: ^context- } }
      where: { type: text, text: { $match: ^(?!<system-reminder>) } }
      emit: { type: message, text: $item.text }
    - { each: $.message.content, where: { type: thinking }, emit: { type: reasoning, text: $item.thinking } }
    - each: $.message.content
      where: { type: tool_use }
      emit: { type: tool.call, id: $item.id, name: $item.name, input: $item.input }
    - each: $.message.content
      where: { type: tool_result }
      emit: { type: tool.result, id: $item.tool_use_id, output: $item.content, isError: $item.is_error }
verify:
  folder: '% pwd\n(.+)'
  mcp: { name: "{server}___{tool}", input: "{input}" }
  read: { name: Read, input: { file_path: "{path}" } }
  write: { name: Create, input: { file_path: "{path}", content: "{text}" } }
  search: { name: Grep, input: { pattern: "{text}", path: "{path}", output_mode: content } }
  shell: { name: Execute, input: { command: "{command}", summary: Run it, riskLevel: low, riskLevelReason: A check } }
  notCheckable: { resume: Droid resumes only with a Factory login., acp: Droid's ACP needs a Factory login. }
  blindSpots:
    status-500: &silent Droid retries a server error for minutes and says nothing, so the run waits for that or for its
      time limit.
    status-529: *silent
