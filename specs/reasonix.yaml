# yaml-language-server: $schema=../schema/agent.schema.json
id: reasonix
name: Reasonix
binary: reasonix
install: npm install -g reasonix
login: reasonix setup
find:
  native: ["../../@reasonix/cli-{platform}/bin/reasonix", "../node_modules/@reasonix/cli-{platform}/bin/reasonix"]
verified: { version: 1.38.11 }
notes:
  - There is no posture `none`, since Reasonix always offers a tool that reaches skills and MCP servers.
  - Reasonix reads keys from its home's `.env`, never from the environment. Use `reasonix setup`, or pass `apiKey`.
  - Reasonix starts an MCP server at its first call, so one that cannot start shows only as that call's error.
  - On a login, `model` is a provider's name or `provider/model`. With `baseUrl` it is an id, and required.
  - As root, its own sandbox for commands cannot start inside the OS sandbox, so no command runs below `full`.
env: { keys: [DEEPSEEK_API_KEY], pass: [REASONIX_LANG, REASONIX_PROXY_*], drop: [REASONIX_WORKSPACE_ROOT] }
home:
  env: REASONIX_HOME
  default: ~/.reasonix
  settings: config.toml
  keep: [projects/, sessions-v4/, cache/]
  writable: [projects/, sessions-v4/, stats/, cache/, ~/.cache/reasonix/, "/tmp/reasonix-config-locks-{userHash}/"]
executes: &executes [reasonix.toml, .reasonix/settings.json, .mcp.json]
tools:
  read: [read_file, view_image]
  edit: [write_file, edit_file, multi_edit, move_file]
  execute: [bash]
  search: [grep, glob, ls]
  fetch: [web_fetch, web_search]
  other: [mcp__*, Bash, Edit, ask, compress, "*_goal", job_*, todo_write, use_capability, task, notebook_edit, delete_*]
hidesMcpTools: true
toolInput: { tool: $.capability_id }
denials: ^blocked\b|read-only file system|shell sandbox requested but unavailable
errors:
  - { match: no session matches|session .*not found|unknown session, kind: session-not-found }
auto: [cli, acp]
shared:
  env: { REASONIX_TELEMETRY: "0" }
  also:
    # The user's own allow rules outrank the read-only mode.
    - { when: { permission: read-only, settings.permissions.allow.0: $any }, enforcedBy: sandbox }
    - { when: { ownHome: true }, homeFiles: { config.toml: { config_version: 10 } } }
    - { when: { bridge: $any, ownHome: true }, homeFiles: { config.toml: { tools: { mcp_call_timeout_seconds: 86400 } } } }
  isolated: { hide: *executes }
  options:
    model:
      also:
        - { when: { baseUrl: null }, args: [--model, "{model}"] }
        - { when: { baseUrl: $any }, args: [--model, "reins/{model}"] }
    systemPrompt: { homeFiles: { config.toml: { agent: { system_prompt: "{systemPrompt}" } } } }
    appendSystemPrompt: { homeFiles: { REASONIX.md: "{appendSystemPrompt}" } }
    baseUrl:
      needs: [model]
      also:
        # A provider that lists efforts is always sent one.
        - { when: { effort: $any }, vars: { efforts: ["{effort}"] } }
      homeFiles:
        config.toml:
          providers:
            - { name: reins, kind: openai, base_url: "{apiUrl}", model: "{model}",
                api_key_env: DEEPSEEK_API_KEY, supported_efforts: "{vars.efforts}" }
    apiKey: { env: { DEEPSEEK_API_KEY: null }, homeFiles: { .env: "DEEPSEEK_API_KEY='{apiKey}'\n" } }
    denyTools: { homeFiles: { config.toml: { permissions: { deny: "{denyTools}" } } } }
transports:
  cli:
    # Without --dir it works at the top of the checkout.
    args: [run, --output-format, stream-json, --dir, "{cwd}"]
    permissions:
      read-only: { enforcedBy: both, args: [--permission-mode, read-only] }
      edit:
        enforcedBy: sandbox
        note: No command runs, since Reasonix's own sandbox for its shell cannot start inside another.
        args: [--permission-mode, workspace-write]
      full: { args: [--permission-mode, danger-full-access] }
    options:
      # Each transport has a store of its own, and only the ids of `acp` hold dashes.
      resume:
        args: [--resume, "{resume}"]
        also: [{ when: &ofAcp { resume: { $match: "-" } }, refuse: reasonix resumes this conversation only on acp. }]
      mcp:
        also:
          - { when: { permission: read-only }, refuse: "Under read-only, reasonix calls MCP tools only on acp." }
          - each: mcp
            homeFiles:
              config.toml:
                plugins:
                  - { name: "{item.key}", type: "{item.value.type}", command: "{item.value.command}",
                      args: "{item.value.args}", env: "{item.value.env}", url: "{item.value.url}",
                      headers: "{item.value.headers}" }
      allowTools:
        also:
          - &noShell { when: { permission: edit }, refuse: "Under edit, reasonix can write already, and has no shell." }
          - { each: allowTools, args: [--allowed-tools, "{item}"] }
      approveTools: { also: [*noShell, { each: approveTools, args: [--allowed-tools, "{item}"] }] }
    effort: { levels: [low, medium, high, xhigh, max], args: [--effort, "{effort}"] }
    stream:
      rules:
        - { when: { kind: turn_started }, emit: { type: session.started, sessionRef: $.sessionId } }
        - { when: { kind: text }, emit: { type: message, text: $.text, delta: true } }
        - { when: { kind: reasoning }, emit: { type: reasoning, text: $.text, delta: true } }
        - when: { kind: tool_dispatch }
          unless: { tool.partial: true }
          emit:
            { type: tool.call, id: $.tool.id, name: $.tool.name, input: { $json: $.tool.args },
              parentId: $.tool.parentId }
        - when: { kind: tool_result }
          emit:
            type: tool.result
            id: $.tool.id
            output: { $first: [$.tool.output, $.tool.err] }
            isError: { $first: [$.tool.err, false] }
        # The result's own usage looks like Claude's, but its fields overlap.
        - when: { kind: usage }
          emit:
            type: usage
            inputTokens: $.usage.promptTokens
            cachedInputTokens: $.usage.cacheHitTokens
            outputTokens: $.usage.completionTokens
            reasoningTokens: $.usage.reasoningTokens
        - { when: { streamAttempt.action: discard }, emit: { type: finish, reason: discarded } }
        - when: { kind: notice, text: { $match: "^response truncated: hit max output" } }
          emit: &cut { type: finish, reason: output-limit }
        - when: { kind: notice, text: { $match: ^response blocked by content filter } }
          emit: &filtered { type: finish, reason: content-filter }
        - { when: { kind: retrying }, emit: { type: error, message: { $text: ["Retrying: ", $.recovery.reason] } } }
        - { when: { type: result, is_error: false }, emit: { type: answer, text: $.result }, end: completed }
        - { when: { type: result, is_error: true }, emit: { type: error, message: $.result }, end: failed }
  acp:
    note: Reasonix does not report its retries here. A draft that it threw away stays in an answer of over 400 characters.
    args: [acp]
    defuse: { start: [/] }
    permissions:
      read-only: { enforcedBy: both, session: { config: { tool_approval: read-only } } }
      edit: { enforcedBy: sandbox, session: { config: { tool_approval: workspace-write } } }
      full: { session: { config: { tool_approval: danger-full-access } } }
    options:
      resume: { also: [{ unless: *ofAcp, refuse: reasonix resumes this conversation only on cli. }] }
      mcp: { also: [{ each: mcp, session: { allow: [{ title: { $match: "^mcp__{item.key}__" } }] } }] }
      onApproval: {}
    effort: { levels: [low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
    plugin: { usage: false, steer: _reasonix.io/session/steer, noticeText: '^\n\n\[warning\] ' }
    stream:
      rules:
        - { when: { params.update.content.text: { $match: '^\n\n\[warning\] response truncated: hit max' } }, emit: *cut }
        - { when: { params.update.content.text: { $match: '^\n\n\[warning\] response blocked' } }, emit: *filtered }
        # ACP does not mark a draft that was thrown away. This has the reply that was kept, or its start if it is long.
        - when: { params.event: completion, params.status.finalReadiness.summary: { $match: '^[^]{1,400}$' } }
          emit: { type: answer, text: $.params.status.finalReadiness.summary }
        - when: { method: _reasonix.io/session/status_update, params.event: usage }
          emit:
            type: usage
            total: run
            inputTokens: $.params.status.usage.turn.promptTokens
            cachedInputTokens: $.params.status.usage.turn.cacheHitTokens
            outputTokens: $.params.status.usage.turn.completionTokens
models:
  args: [doctor, --json]
  format: json
  rules: [{ each: $.providers, emit: { type: model, id: $item.name, name: $item.model, isDefault: $item.is_default } }]
verify:
  folder: 'Current workspace: "(.+)"'
  mcp: { name: use_capability, input: { action: call, capability_id: "mcp-tool:{server}/{tool}", arguments: "{input}" } }
  read: { name: read_file, input: { path: "{path}" } }
  write: { name: write_file, input: { path: "{path}", content: "{text}" } }
  shell: { name: bash, input: { command: "{command}" } }
  blindSpots:
    acp.status-429: &silent Over ACP Reasonix retries for minutes and says nothing, so the run waits for that or for its
      time limit.
    acp.status-500: *silent
    acp.status-529: *silent
