# yaml-language-server: $schema=../schema/agent.schema.json
id: grok
name: Grok Build
binary: grok
install: npm install -g @xai-official/grok
login: grok login
find: { places: [~/.grok/bin] }
verified: { version: 1.0.41 }
notes:
  - Grok sends the first prompt to the model once more, for a title, and leaves that call out of its usage.
  - "`tools.approve` takes `Bash(…)` rules under `edit` only: Grok runs some commands that write without asking."
  - Grok takes a stream that ends early for a whole reply. Only its missing usage shows it, so an endpoint must send usage.
  - Grok waits about 2 seconds for an MCP server. A slower one joins during the turn.
env:
  keys: [XAI_API_KEY, GROK_CODE_XAI_API_KEY]
  pass: [GROK_AUTH_*, GROK_OIDC_*, GROK_*_URL, GROK_DEPLOYMENT_KEY, GROK_DEFAULT_MODEL]
  named: [$.model.*.env_key]
  drop: [GROK_FOLDER_TRUST, GROK_DEFAULT_SELECTED_PERMISSION, GROK_SESSION_ID, GROK_AGENT]
home:
  env: GROK_HOME
  default: ~/.grok
  settings: config.toml
  keep: [sessions/]
  trust: trusted_folders.toml
  # The login is a file at the top of the home, so the top must stay writable for it to be renewed.
  protect: [config.toml, managed_config.toml, requirements.toml, sandbox.toml, trusted_folders.toml, lsp.json,
    hooks-paths, bin/, hooks/, plugins/, installed-plugins/, agents/, skills/, workflows/, rules/, AGENTS.md]
executes: &executes [.grok/hooks, .grok/plugins, .grok/config.toml, .grok/lsp.json, .mcp.json, .envrc,
  .claude/settings.json, .claude/settings.local.json, .cursor/hooks.json, .cursor/mcp.json]
tools:
  read: [read_file]
  edit: [write, search_replace]
  execute: [run_terminal_command, monitor]
  search: [grep, list_dir]
  fetch: [web_fetch, web_search]
  other: [Bash, Edit, Write, Read, Grep, WebFetch, WebSearch, MCPTool, Agent, todo_write, "*_subagent*", scheduler_*,
    search_tool, use_tool, workflow, image_*, reference_to_video, "*__*"]
toolInput: { path: { $first: [$.file_path, $.target_file, $.target_directory, $.path] }, tool: $.tool_name }
denials: '`: Tool not found: \w+\n|Denied by permission policy|User (cancelled|rejected) the exec|Read-only file system'
errors:
  - { match: Session .*not found|No session found, kind: session-not-found }
  - { match: Not signed in, kind: auth }
auto: [acp, cli]
shared:
  env:
    GROK_DISABLE_AUTOUPDATER: "1"
    GROK_TELEMETRY_ENABLED: "0"
    GROK_TURN_SUMMARY: "0"
    GROK_CONFIG: { shell_environment_policy: { exclude: ["*XAI_API_KEY", GROK_ENDPOINT_KEY] } }
  # These wait for a person.
  vars: { off: [enter_plan_mode, exit_plan_mode, ask_user_question] }
  defuse: { start: [/], mention: "@" }
  isolated: { also: [{ when: { homeTrusts: true }, hide: *executes }] }
  instructions: [AGENTS.md, AGENT.md, Agents.md, CLAUDE.md, CLAUDE.local.md, .claude/CLAUDE.md,
    .grok/rules/, .claude/rules/]
  keepsSystemPrompt: true
  permissions:
    # An empty list would mean every tool.
    none: { enforcedBy: vendor, vars: { tools: [read_file], off: [read_file, search_tool, use_tool] } }
    read-only: { enforcedBy: both, vars: { tools: [read_file, grep, list_dir] } }
    # Grok's own rule for a folder follows a link out of it.
    edit: { enforcedBy: sandbox, vars: { tools: [read_file, grep, list_dir, search_replace, write] } }
    full: {}
  options:
    baseUrl:
      # Grok would send XAI_API_KEY to its own vendor too, for search and images.
      env: { GROK_ENDPOINT_KEY: "{apiKey}", XAI_API_KEY: null, GROK_CODE_XAI_API_KEY: null }
      homeFiles:
        config.toml:
          models: { default: "{model}", session_summary: "{model}" }
          model: { "{model}": { model: "{model}", base_url: "{apiUrl}", env_key: GROK_ENDPOINT_KEY } }
      needs: [model]
      also:
        - when: { effort: $any }
          homeFiles: { config.toml: { model: { "{model}": { reasoning_efforts: [{ value: "{effort}" }] } } } }
    apiKey: { also: [{ when: { baseUrl: null }, env: { XAI_API_KEY: "{apiKey}" } }] }
    allowTools:
      also:
        # One name that Grok does not know would bring every tool back.
        - each: allowTools
          unless: { item: [read_file, grep, list_dir, search_replace, write, todo_write, run_terminal_command] }
          refuse: 'tools.allow cannot add "{item}" on grok, only its tools for files and run_terminal_command.'
        - { each: allowTools, unless: { item: run_terminal_command }, vars: { tools: ["{item}"] } }
        - { each: allowTools, when: { item: run_terminal_command }, vars: { tools: [run_terminal_cmd] } }
transports:
  cli:
    note: Subagents are off, since this stream would mix their words into the answer.
    # Without --verbatim a prompt over 100 KB loses its middle.
    args: [--output-format, streaming-json, --verbatim, "--disallowed-tools=Agent,workflow,{vars.off}"]
    also:
      # Unlike --trust, this saves no grant in the user's home.
      - &trust { unless: { isolated: true }, env: { GROK_FOLDER_TRUST: "0" } }
      # It retries an empty reply without a word, by default for minutes.
      - env: { RUST_LOG: error, GROK_MAX_RETRIES: "4" }
      - &noMcp { when: { mcp: null }, unless: { permission: full }, vars: { off: [search_tool, use_tool] } }
      - { unless: { permission: full }, args: [--tools, "{vars.tools}"] }
      # A call that needs approval would end the run, so the tool list is the limit.
      - { unless: { approveTools: $any, permission: edit }, args: [--always-approve] }
    prompt:
      args: [--prompt-file, "{dir}/prompt.json"]
      files: { prompt.json: [{ type: text, text: "{prompt}" }] }
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: [--resume, "{resume}"] }
      fork: { args: [--resume, "{resume}", --fork-session] }
      # An override drops the rules.
      systemPrompt: { args: [--system-prompt-override, &both "{systemPrompt}\n\n{appendSystemPrompt}"] }
      appendSystemPrompt: { also: [{ when: { systemPrompt: null }, args: [--rules, "{appendSystemPrompt}"] }] }
      images:
        also:
          - each: images
            files: { prompt.json: [{ type: image, mimeType: "{item.mediaType}", data: "{item.data}" }] }
      schema: { args: [--json-schema, "{schema}"] }
      mcp:
        also:
          - { each: mcp, homeFiles: { config.toml: { mcp_servers: { "{item.key}": "{item.value}" } } } }
          # The servers that the user gave other vendors would be approved along with these.
          - { unless: { permission: full }, env: { GROK_CLAUDE_MCPS_ENABLED: "0", GROK_CURSOR_MCPS_ENABLED: "0" } }
      denyTools:
        also:
          - &denyName { each: denyRules, when: { item.pattern: null }, vars: { off: ["{item.name}"] } }
          - &denyShell { each: denyTools, when: { item: run_terminal_command }, vars: { off: [run_terminal_cmd] } }
          - { each: denyTools, when: &rule { item: { $match: '\(' } }, args: [--deny, "{item}"] }
      approveTools:
        also:
          - &approvable
            each: approveToolNames
            unless: { permission: [edit, full], item: Bash }
            refuse: grok takes only Bash rules in tools.approve, and only under edit.
          - { args: [--allow, Edit, --allow, MCPTool], vars: { tools: [run_terminal_cmd] } }
          - { each: approveTools, args: [--allow, "{item}"] }
    strictSchema: true
    effort: { levels: [none, minimal, low, medium, high, xhigh, max], args: [--reasoning-effort, "{effort}"] }
    stream:
      rules:
        - { when: { type: text }, emit: { type: message, text: $.data, delta: true } }
        - { when: { type: thought }, emit: { type: reasoning, text: $.data, delta: true } }
        - when: { type: tool_call }
          emit: { type: tool.call, id: $.toolCallId, name: $.toolName, input: $.rawInput }
        - when: { type: tool_call_update, status: [completed, failed] }
          emit:
            type: tool.result
            id: $.toolCallId
            output: &output
              $first: [$.rawOutput.output_for_prompt, $.rawOutput.EditsApplied.tool_output_for_prompt,
                $.rawOutput.output.OkayOutput, $.rawOutput.Content.content, $.content]
            isError: { $lookup: [$.status, { failed: true }, false] }
        - when: { type: usage }
          emit: { type: usage, from: $.usage, shape: anthropic }
        - { when: { type: end, usage: null }, emit: { type: finish, reason: incomplete } }
        # Only the total counts subagents, and has the cost.
        - when: { type: [end, error], usage: $any }
          emit: { type: usage, total: run, from: $.usage, shape: anthropic, costUsd: $.total_cost_usd }
        - { when: { type: end }, emit: { type: session.started, sessionRef: $.sessionId } }
        - { when: { type: end, stopReason: end_turn }, end: completed }
        - { when: { type: end, stopReason: refusal }, emit: { type: finish, reason: content-filter } }
        - { when: { type: end, stopReason: max_tokens }, emit: { type: finish, reason: output-limit } }
        - when: { type: end, stopReason: cancelled }
          emit: { type: error, kind: permission-denied, message: Grok ended its turn at a call that needs approval. }
          end: failed
        - { when: { type: error }, emit: { type: error, message: $.message }, end: failed }
      # Next it would ask its vendor's service for the conversation, and start a login to do so.
      stderr:
        - { when: { line: { $match: not found locally } }, emit: { type: error, message: $.line }, end: failed }
        # Retries show only in the log.
        - when: { line: { $match: ' API error .*status.{0,12}=.{0,6}(429|5\d\d) ' } }
          emit: { type: error, message: { $capture: [$.line, 'status.{0,12}=(?:\S*m)?(\d{3} [\w ]+)'] } }
      sideFile:
        # The stream does not mark a draft that was thrown away. What Grok stored is the reply that it kept.
        - path: "{home}/sessions/*/{sessionRef}/chat_history.jsonl"
          rules: [{ when: { type: assistant }, emit: { type: answer, text: $.content } }]
        - &deadServers
          when: { mcp: $any }
          path: "{home}/sessions/*/{sessionRef}/events.jsonl"
          rules: [{ when: { type: mcp_server_failed }, emit: { type: notice, message: $.error_message } }]
  acp:
    args: [agent, --no-leader]
    lastArgs: [stdio]
    turn: { params: { _meta: { verbatim: true } } }
    session:
      params:
        _meta:
          # As on `cli`, the first prompt then waits for MCP servers.
          startupHints: { nonInteractive: true }
          agentProfile: { name: reins, description: A run, disallowedTools: "{vars.off}" }
    also:
      - *trust
      - *noMcp
      - { unless: { permission: full }, session: { params: { _meta: { agentProfile: { tools: "{vars.tools}" } } } } }
      - { when: { permission: full }, args: [--always-approve] }
      - { when: { permission: edit }, session: { allow: [{ kind: edit }] } }
      - { when: { allowTools: $any }, session: { allow: [{ name: "{allowTools}" }] } }
    options:
      model: { turn: { model: "{model}" } }
      resume: {}
      systemPrompt: { session: { params: { _meta: { systemPromptOverride: *both } } } }
      appendSystemPrompt: { session: { params: { _meta: { rules: "{appendSystemPrompt}" } } } }
      mcp:
        also:
          - each: mcp
            session: { allow: [{ name: use_tool, rawInput.tool_name: { $match: "^{item.key}__" } }] }
      denyTools:
        also:
          - *denyName
          - *denyShell
          - { each: denyTools, when: *rule, homeFiles: { config.toml: { permission: { deny: ["{item}"] } } } }
      approveTools:
        also: [*approvable]
        vars: { tools: [run_terminal_cmd] }
        homeFiles: { config.toml: { permission: { allow: "{approveTools}" } } }
      # Only `ask` outranks the user's allow rules and the commands that Grok deems harmless.
      onApproval:
        also: [{ when: { permission: none }, refuse: grok takes onApproval from read-only up. }]
        vars: { tools: [search_replace, write, run_terminal_cmd] }
        homeFiles: { config.toml: { permission: { ask: [Bash, Edit] } } }
    effort: { levels: [none, minimal, low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
    warm:
      process: ["{home}/config.toml", "{home}/managed_config.toml", "{home}/requirements.toml", "{home}/auth.json"]
    plugin: { usage: false, tool: { output: *output } }
    stream:
      sideFile: *deadServers
      rules:
        - when: &retry { params.update: { sessionUpdate: retry_state, type: retrying } }
          emit: { type: error, message: $.params.update.reason }
        - { when: *retry, emit: { type: finish, reason: discarded } }
        - when: { params.update: { sessionUpdate: response_completed, usage: null } }
          emit: { type: finish, reason: incomplete }
        - when: { params.update.sessionUpdate: response_completed }
          emit: { type: usage, from: $.params.update.usage, shape: anthropic }
        # Only the total counts subagents.
        - when: { method: session/prompt }
          emit: { type: usage, total: run, from: $.result._meta.usage, shape: acp }
models:
  args: [agent, --no-leader, stdio]
  env: { GROK_DISABLE_AUTOUPDATER: "1" }
  send: [{ jsonrpc: "2.0", id: 1, method: initialize, params: { protocolVersion: 1, clientCapabilities: {} } }]
  rules:
    - each: $.result._meta.modelState.availableModels
      emit: { type: model, id: $item.modelId, name: $item.name, efforts: $item._meta.reasoningEfforts.*.value }
    - when: { id: 1, result: $any }
      emit: { type: model, id: $.result._meta.modelState.currentModelId, isDefault: true }
      end: completed
verify:
  folder: 'Workspace Path: (.+)'
  mcp: { name: use_tool, input: { tool_name: "{server}__{tool}", tool_input: "{input}" } }
  read: { name: read_file, input: { target_file: "{path}" } }
  write: { name: write, input: { file_path: "{path}", content: "{text}" } }
  search: { name: grep, input: { pattern: "{text}", path: "{path}" } }
  shell: { name: run_terminal_command, input: { command: "{command}", description: Run it } }
