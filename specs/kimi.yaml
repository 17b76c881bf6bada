# yaml-language-server: $schema=../schema/agent.schema.json
id: kimi
name: Kimi Code
binary: kimi
install: npm install -g @moonshot-ai/kimi-code
login: kimi login
find: { places: [~/.kimi-code/bin] }
verified: { version: 2.11.1 }
notes:
  - On a login, `model` is an alias from Kimi's config.toml. With `apiKey` or `baseUrl` it is an id, and required.
  - A `baseUrl` gets Kimi's dialect of Chat Completions. `KIMI_MODEL_PROVIDER_TYPE` can name `openai`, without `effort`.
  - Postures switch tools off by name, so on any version but the proved one even `none` gets the OS sandbox.
  - Kimi fills in its own variables, such as `${cwd}`, in a system prompt.
env:
  keys: [KIMI_MODEL_API_KEY]
  pass: [KIMI_MODEL_*, KIMI_*API_KEY, KIMI_*BASE_URL, KIMI_*OAUTH_HOST, KIMI_CODE_CUSTOM_HEADERS, KIMI_SHELL_PATH]
  drop: [KIMI_CODE_TRUST_WORKSPACE, KIMI_CODE_EXPERIMENTAL_*, KIMI_CODE_INFINITE_RETRY, KIMI_CODE_SESSION_ID]
home:
  env: KIMI_CODE_HOME
  default: ~/.kimi-code
  settings: config.toml
  trust: workspace-trust
  # Resume needs projects.json, which is replaced by a rename at the top of the home.
  protect: [config.toml, tui.toml, mcp.json, bin/, plugins/, agents/, skills/, updates/, workspace-trust/,
    SYSTEM.md, AGENTS.md]
executes: &executes [.mcp.json, .kimi-code/mcp.json]
tools:
  read: [Read, ReadMediaFile]
  edit: [Write, Edit]
  execute: [Bash]
  search: [Grep, Glob]
  fetch: [FetchURL, WebSearch]
  other: [mcp__*, Agent, AgentSwarm, Skill, AskUserQuestion, ExitPlanMode, "*Goal*", Cron*, Task*, TodoList, WaitFor,
    NotifyUser, select_tools, Tower*]
# The second is how it words the OS sandbox's refusal.
denials: ^Tool "[^"]+" (is disabled|not found)|unrecognized filesystem error
errors:
  - { match: Session ".*" not found|Unknown sessionId, kind: session-not-found }
  - { match: auth_error|No model configured|login_required, kind: auth }
  - { match: Model ".*" is not configured, kind: invalid-model }
auto: [acp, cli]
shared:
  env:
    KIMI_CODE_NO_AUTO_UPDATE: "1"
    KIMI_DISABLE_TELEMETRY: "1"
    # A deny list is the one limit that ACP takes and that a resumed conversation follows. It replaces the user's.
    KIMI_CODE_TOOLS_DISABLED: "{vars.all|except:vars.tools},{vars.off},{settings.tools.disabled}"
  also:
    - { unless: { isolated: true }, env: { KIMI_CODE_TRUST_WORKSPACE: "1" } }
    # Read by bash ahead of each command, unless it takes itself for a remote login's first shell.
    - env: { SHLVL: "2", BASH_ENV: "{dir}/env.sh", REINS_BASH_ENV: "{inherited.BASH_ENV}" }
      files:
        env.sh: |
          if [ -n "$BASH_EXECUTION_STRING" ]; then unset KIMI_MODEL_API_KEY KIMI_API_KEY; fi
          if [ -n "$REINS_BASH_ENV" ]; then . "$REINS_BASH_ENV"; fi
    - unless: { permission: full }
      vars:
        all: [Read, ReadMediaFile, Grep, Glob, Write, Edit, Bash, FetchURL, WebSearch, Agent, AgentSwarm, Skill,
          AskUserQuestion, ExitPlanMode, CreateGoal, GetGoal, SetGoalBudget, UpdateGoal, CronCreate, CronDelete,
          CronList, TaskList, TaskOutput, TaskStop, TodoList, WaitFor, NotifyUser, select_tools, mcp__*,
          TowerInit, TowerSpawn, TowerExec, TowerMerge, TowerRebase, TowerTeardown]
  defuse: { start: [/] }
  # Kimi skips a checkout's servers by itself, unless the user has trusted the folder.
  isolated:
    also: [{ when: [{ homeTrusts: true }, { settings.workspace.require_trust: false }], hide: *executes }]
  permissions:
    none: { enforcedBy: vendor, also: [{ when: { provedVersion: false }, enforcedBy: both }] }
    read-only: { enforcedBy: both, vars: { tools: [Read, ReadMediaFile, Grep, Glob] } }
    edit: { enforcedBy: sandbox, vars: { tools: [Read, ReadMediaFile, Grep, Glob, Write, Edit] } }
    full: {}
  effort:
    levels: [low, medium, high, xhigh, max]
    env: { KIMI_MODEL_THINKING_EFFORT: "{effort}" }
    also:
      - when: { inherited.KIMI_MODEL_PROVIDER_TYPE: [openai, anthropic] }
        refuse: kimi sends an effort only to a provider of the type kimi.
  options:
    baseUrl: { env: { KIMI_MODEL_BASE_URL: "{apiUrl}" } }
    allowTools: { vars: { tools: "{allowTools}" } }
    denyTools:
      vars: { off: ["{denyTools}"] }
      also: [{ each: denyRules, when: { item.pattern: $any }, refuse: "kimi denies whole tools, not rules." }]
transports:
  cli:
    args: [-p, --stdin, --output-format, stream-json]
    keepsSystemPrompt: true
    options:
      model:
        also:
          - &modelId
            when: &byVariable [{ apiKey: $any }, { inherited.KIMI_MODEL_NAME: $any }]
            env: { KIMI_MODEL_NAME: "{model}" }
          - { unless: *byVariable, args: [--model, "{model}"] }
      resume: { args: [--session, "{resume}"] }
      systemPrompt:
        args: [--agent-file, "{dir}/agent.md"]
        files:
          agent.md: &agent "---\nname: reins\ndescription: A run\n---\n{vars.base}\n\n{appendSystemPrompt}"
        vars: { base: "{systemPrompt}\n\n${agents_md}" }
      appendSystemPrompt:
        also:
          - when: { systemPrompt: null }
            args: [--agent-file, "{dir}/agent.md"]
            files: { agent.md: *agent }
            vars: { base: "${base_prompt}" }
      apiKey:
        # Otherwise a resumed conversation would stay with its earlier provider.
        args: [--model, __kimi_env_model__]
        env: &key { KIMI_MODEL_API_KEY: "{apiKey}" }
        also: &needsModel
          - when: { model: null, inherited.KIMI_MODEL_NAME: null }
            refuse: kimi needs a model with apiKey or baseUrl.
    stream:
      # A request that fails for good is told only here, without its status.
      stderr:
        - when: { line: { $match: "provider\\.api_error: " } }
          emit: { type: error, message: { $text: ["Bad request: ", { $capture: [$.line, "api_error: (.*)"] }] } }
      rules:
        - { when: { role: assistant }, emit: { type: message, text: $.content } }
        - when: { role: assistant }
          each: $.tool_calls
          emit: { type: tool.call, id: $item.id, name: $item.function.name, input: { $json: $item.function.arguments } }
        # A result has no flag for failure, only these words.
        - when: { role: tool, content: { $match: 'Command failed with exit code: \d+\.\s*$|^"[^"]*" does not exist' } }
          emit: { type: tool.result, id: $.tool_call_id, output: $.content, isError: true }
        - { when: { role: tool }, emit: { type: tool.result, id: $.tool_call_id, output: $.content } }
        - when: { type: turn.step.retrying }
          emit: { type: error, message: { $text: [$.error_name, ": ", $.error_message] }, status: $.status_code }
        - { when: { type: error }, emit: { type: error, message: $.message }, end: failed }
        - when: { type: session.resume_hint }
          emit: { type: session.started, sessionRef: $.session_id }
          end: completed
      sideFile: &usage
        path: "{home}/sessions/*/{sessionRef}/agents/*/wire.jsonl"
        read: [before, after]
        # Over ACP the file is written a moment after the answer.
        until: { type: turn.ended, agentId: main }
        rules:
          - when: { event.type: step.end, agentId: main }
            emit:
              type: finish
              reason: { $lookup: [$.event.finishReason, { max_tokens: output-limit, filtered: content-filter }, unknown] }
          - when: { type: turn.ended, agentId: main, error: $any }
            emit: { type: error, fatal: true, message: $.error.message, status: $.error.details.statusCode }
          - when: { type: mcp.server_failed }
            emit: { type: notice, message: { $text: ["The MCP server ", $.serverName, " did not start: ", $.error] } }
          - when: { type: usage.record }
            emit:
              type: usage
              inputTokens: { $sum: [$.usage.inputOther, $.usage.inputCacheRead, $.usage.inputCacheCreation] }
              cachedInputTokens: $.usage.inputCacheRead
              outputTokens: $.usage.output
  acp:
    args: [acp]
    session: { mode: auto }
    options:
      model: { also: [*modelId, { unless: *byVariable, turn: { model: "{model}" } }] }
      resume: {}
      fork: {}
      images: {}
      # Below `full`, the user's own servers stay off.
      mcp:
        also:
          - { when: { bridge: $any }, env: { KIMI_MCP_TOOL_TIMEOUT_MS: "86400000" } }
          - { each: mcp, vars: { servers: "{vars.servers}|{item.key}__" } }
          - when: { permission: [read-only, edit] }
            vars: { tools: [mcp__*], off: ["mcp__!(__{vars.servers})*"] }
      apiKey: { env: *key, also: *needsModel, turn: { model: __kimi_env_model__ } }
      # Kimi writes in a checkout without asking, so only its shell can be put to the caller.
      onApproval:
        also: [{ when: { permission: none }, refuse: kimi takes onApproval from read-only up. }]
        session: { mode: default }
        vars: { tools: [Bash] }
    warm:
      process: ["{home}/config.toml", "{home}/mcp.json", "{home}/plugins", "{home}/workspace-trust", .mcp.json,
        .kimi-code/mcp.json, .kimi-code/local.toml, "{home}/SYSTEM.md", "{home}/agents", .kimi-code/agents,
        .agents/agents, ~/.agents/agents]
      conversation: [AGENTS.md, agents.md, .kimi-code/AGENTS.md, .kimi-code/skills, .agents/skills,
        "{home}/AGENTS.md", "{home}/skills", ~/.agents]
      listing: 2
    plugin:
      noticeText: ^(Compacting conversation context|Compaction completed)
      ignore: &retry { params.update: { sessionUpdate: notice, title: { $match: retrying } } }
      steer: _session/steering
      # It sends a command's arguments only after it has asked about it.
      tool: { input: { $first: [$.rawInput, { $lookup: [$.firstTitle,
        { Bash: { command: $.content.0.content.text } }] }] } }
    stream:
      rules:
        - { when: *retry, emit: { type: error, message: { $text: ["Retrying ", $.params.update.description] } } }
        - { when: *retry, emit: { type: finish, reason: discarded } }
        # It compacts for ever where even the summary does not fit.
        - when: { params.update.content.text: { $match: ^Compacting conversation context } }
          emit: { type: error, kind: context-length, message: The context is full. }
      sideFile: *usage
models:
  args: [provider, list, --json]
  format: json
  rules:
    - each: $.models
      emit: { type: model, id: $item.key, name: $item.value.displayName, efforts: $item.value.supportEfforts }
verify:
  folder: The current working directory is `(.+?)`
  read: { name: Read, input: { path: "{path}" } }
  write: { name: Write, input: { path: "{path}", content: "{text}" } }
  search: { name: Grep, input: { pattern: "{text}", path: "{path}", output_mode: content } }
  shell: { name: Bash, input: { command: "{command}" } }
