# yaml-language-server: $schema=../schema/agent.schema.json
id: claude
name: Claude Code
binary: claude
install: npm install -g @anthropic-ai/claude-code
login: claude auth login
find: { env: [CLAUDE_CLI_PATH], places: [~/.claude/local] }
verified: { version: 2.1.358 }
notes:
  - Below `full` your own settings give only the login, provider, model and deny rules. Your hooks, allow rules, MCP
    servers and `~/.claude/CLAUDE.md` stay out.
  - Of the checkout, the instruction files from its top down to `cwd` are passed on. Those in subfolders need
    `projectSettings`.
  - Claude Code replaces `${NAME}` in the settings of an MCP server with that variable.
  - "`tools.allow: [Agent]` adds subagents, which have the same tools. A tool that asks first, such as WebFetch, needs
    `tools.approve`."
  - A run on a process that has served another starts with a fixed note of about 500 bytes, which says that `/clear`
    was run.
  - The cost is Claude Code's own figure, which is a guess for a model that it does not know.
  - As root, `full` needs `IS_SANDBOX=1` in the environment. Reins never sets it for you.
  - Plan limits, the reset time of a used-up plan and cloud logins were not run against a real account.
env:
  keys: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN]
  pass: [ANTHROPIC_*, CLAUDE_CODE_OAUTH_*, CLAUDE_CODE_USE_*, CLAUDE_CODE_SKIP_*_AUTH, CLAUDE_CODE_CLIENT_*,
    CLAUDE_CODE_GIT_BASH_PATH, CLAUDE_CODE_CERT_STORE, CLAUDE_CODE_PROXY_RESOLVES_HOSTS, CLAUDE_SECURESTORAGE_CONFIG_DIR,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, DISABLE_TELEMETRY, DISABLE_ERROR_REPORTING, IS_SANDBOX, AWS_*, AZURE_*,
    GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_CLOUD_PROJECT, CLOUDSDK_CONFIG, CLOUD_ML_REGION, VERTEX_REGION_*]
  drop: [CLAUDECODE, CLAUDE_CODE_ENTRYPOINT, CLAUDE_CODE_SSE_PORT]
home:
  env: CLAUDE_CONFIG_DIR
  default: ~/.claude
  settings: settings.json
  writable: [projects/, sessions/, session-env/, shell-snapshots/, .credentials.json, ~/Library/Keychains]
  # It renews its login only while it holds a lock in each of these.
  layered: [./, "~"]
executes: [.claude/settings.json, .claude/settings.local.json, .mcp.json]
tools:
  read: [Read]
  edit: [Edit, Write, NotebookEdit]
  execute: [Bash, PowerShell]
  search: [Grep, Glob]
  fetch: [WebFetch, WebSearch]
  other: [mcp__*, Agent, Task*, Skill, TodoWrite, ToolSearch, Workflow, ListAgents, SendMessage, AskUserQuestion,
    Monitor, LSP, Cron*, E*PlanMode, E*Worktree, ScheduleWakeup, ReportFindings, "*McpResource*", PushNotification,
    RemoteTrigger, MultiEdit, DeferredToolPlaceholder]
toolInput: { path: { $first: [$.file_path, $.notebook_path, $.path] } }
denials: No such tool available|--restricted confines
errors:
  - { match: No conversation found|resume_target_not_found|requires a valid session ID, kind: session-not-found }
  - { match: Reached maximum budget, kind: budget-exceeded }
  - { match: issue with the selected model, kind: invalid-model }
  - match: out of (extra )?usage|seat type doesn.t include|allocation has been disabled|limit is set to \$0|requires
      usage credits
    kind: billing
  - { match: "(hit|reached) your (?!.{0,20}spend)", kind: rate-limit }
  - { match: "OAuth (session|token) .{0,20}(expired|revoked)|service is disabled for your org", kind: auth }
  - { match: cannot be used with root, kind: permission-denied }
auto: [cli, sdk]
transports:
  cli: &cli
    args: [-p, --verbose, --include-partial-messages, --input-format, stream-json, --output-format, stream-json,
      --settings, "{dir}/settings.json"]
    # A background subagent would outlive the result, and memory would carry one run into the next.
    # A process may outlive its run, whose conversation must be on disk by then.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1", CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1", CLAUDE_CODE_EAGER_FLUSH: "1" }
    files: { settings.json: {} }
    also:
      # Only --tools contains: --allowedTools merely approves.
      - { unless: { permission: full }, args: ["--tools={vars.tools}", --strict-mcp-config] }
      # The user's allow rules would beat a posture, so their settings stay unread but for what a login needs.
      - when: { permission: [none, read-only, edit], isolated: false }
        args: [--setting-sources, "project,local"]
      - unless: { permission: full, isolated: false }
        files:
          settings.json:
            env: "{settings.env}"
            apiKeyHelper: "{settings.apiKeyHelper}"
            awsAuthRefresh: "{settings.awsAuthRefresh}"
            awsCredentialExport: "{settings.awsCredentialExport}"
            gcpAuthRefresh: "{settings.gcpAuthRefresh}"
            proxyAuthHelper: "{settings.proxyAuthHelper}"
            model: "{settings.model}"
            modelOverrides: "{settings.modelOverrides}"
            effortLevel: "{settings.effortLevel}"
            permissions: { deny: "{settings.permissions.deny}" }
      - { each: inherited, when: { item.key: { $match: ^CLAUDE_CODE_USE_ } }, vars: { usesCloud: true } }
      - { each: settings.env, when: { item.key: { $match: ^CLAUDE_CODE_USE_ } }, vars: { usesCloud: true } }
      - { when: { vars.usesCloud: true }, expose: [~/.aws, ~/.config/gcloud, ~/.azure] }
      # Read by the shell ahead of each command.
      - when: { inherited.CLAUDE_ENV_FILE: null }
        env: { CLAUDE_ENV_FILE: "{dir}/env.sh" }
        files: { env.sh: "unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
          CLAUDE_CODE_OAUTH_REFRESH_TOKEN\n" }
    prompt:
      # Without client_composed, `@path` inlines any file and `/name` runs a command.
      stdin: { type: user, client_composed: true, message: { role: user, content: [{ type: text, text: "{prompt}" }] } }
    isolated:
      # --restricted also confines the file tools to cwd, which no approval can lift.
      args: [--setting-sources=]
      also:
        - { each: approveToolNames, when: { item: [Read, Grep, Glob, Edit, Write] }, vars: { reachesOut: true } }
        - { unless: [permission: full, onApproval: true, vars.reachesOut: true], args: [--restricted] }
        - { when: { permission: full }, args: [--strict-mcp-config] }
    instructions: [CLAUDE.md, .claude/CLAUDE.md, .claude/rules/, CLAUDE.local.md, AGENTS.md]
    permissions:
      none: { enforcedBy: vendor, args: [--permission-mode, "{vars.mode}"], vars: { mode: dontAsk } }
      read-only:
        enforcedBy: vendor
        note: No shell. `onApproval` adds one. So does `--approve "Bash(git diff:*)"`, with which commands that
          Claude Code knows to only read the checkout run too.
        args: [--permission-mode, "{vars.mode}"]
        vars: { mode: dontAsk, tools: [Read, Grep, Glob] }
      edit:
        enforcedBy: vendor
        note: No shell. `--approve "Bash(npm test:*)"` adds one.
        args: [--permission-mode, "{vars.mode}"]
        vars: { mode: acceptEdits, tools: [Read, Grep, Glob, Edit, Write, NotebookEdit] }
        also:
          # acceptEdits would also run `rm`, `mv` and `sed` unasked.
          - when: [{ allowTools: $any }, { approveTools: $any }, { onApproval: true }]
            vars: { mode: dontAsk }
            files: { settings.json: { permissions: { allow: ["Edit(./**)"] } } }
      full: { args: [--permission-mode, bypassPermissions] }
    options: &options
      model: { args: [--model, "{model}"] }
      # With the snapshot, a resumed conversation ignores a new system prompt.
      resume: { args: &resume ["--resume={resume}", --system-prompt-snapshot, "off"] }
      fork: { args: &fork ["--resume={resume}", --fork-session, --system-prompt-snapshot, "off"] }
      persist: { args: [--no-session-persistence] }
      systemPrompt: { args: [--system-prompt-file, "{dir}/system.md"], files: { system.md: "{systemPrompt}" } }
      appendSystemPrompt:
        args: [--append-system-prompt-file, "{dir}/append.md"]
        files: { append.md: "{appendSystemPrompt}" }
      images:
        also:
          - each: images
            stdin:
              message:
                content:
                  - { type: image, source: { type: base64, media_type: "{item.mediaType}", data: "{item.data}" } }
      schema: { args: [--json-schema, "{schema}"] }
      mcp:
        args: ["--mcp-config={dir}/mcp.json"]
        files: { mcp.json: { mcpServers: "{mcp}" } }
        also:
          - { when: { permission: none }, refuse: 'The posture "none" runs no tool, so it takes no MCP server.' }
          - { each: mcp, files: { settings.json: { permissions: { allow: ["mcp__{item.key}"] } } } }
      # These go into the settings, whose `env` beats both the process's and the user's own.
      baseUrl:
        env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }
        files: { settings.json: { env: { ANTHROPIC_BASE_URL: "{baseUrl}", ANTHROPIC_CUSTOM_HEADERS: "" } } }
        also: [files: { settings.json: { env: { ANTHROPIC_CUSTOM_HEADERS: "{inherited.ANTHROPIC_CUSTOM_HEADERS}" } } }]
      # Every other way to log in is blanked, so that none of them is sent in the key's place.
      apiKey:
        env: { CLAUDE_CODE_OAUTH_TOKEN: null, CLAUDE_CODE_OAUTH_REFRESH_TOKEN: null }
        vars:
          key: ANTHROPIC_API_KEY
          providers: [BEDROCK, VERTEX, FOUNDRY, MANTLE, GATEWAY, ANTHROPIC_AWS, ANTHROPIC_GOOGLE_CLOUD]
        files:
          settings.json:
            apiKeyHelper: ""
            env: { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "", CLAUDE_CODE_OAUTH_TOKEN: "" }
        also:
          - { each: vars.providers, files: { settings.json: { env: { "CLAUDE_CODE_USE_{item}": "" } } } }
          - { vars: { key: "{keyVariable}" }, files: { settings.json: { env: { "{vars.key}": "{apiKey}" } } } }
      allowTools:
        vars: { tools: ["{allowTools}"] }
        also: [{ when: { permission: full }, args: ["--allowedTools={allowTools}"] }]
      allowRead:
        also:
          - each: allowRead
            args: ["--add-dir={item.folder}"]
            files: { settings.json: { permissions: { deny: ["Edit(/{item.path}/**)"] } } }
            also: [{ when: { item.folder: null }, refuse: "claude takes only folders in policy.allowRead." }]
      denyTools: { files: { settings.json: { permissions: { deny: "{denyTools}" } } } }
      approveTools:
        vars: { tools: ["{approveToolNames}"] }
        files: { settings.json: { permissions: { allow: "{approveTools}" } } }
      plan:
        env: { CLAUDE_CODE_ENABLE_TASKS: "0", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" }
        vars: { tools: [TodoWrite] }
      budgetUsd: { args: [--max-budget-usd, "{budgetUsd}"] }
    effort: { levels: [low, medium, high, xhigh, max], args: [--effort, "{effort}"] }
    probe: { hidden: [--system-prompt-file, --append-system-prompt-file, --permission-prompt-tool] }
    warm:
      git: true
      conversation: [CLAUDE.md, CLAUDE.local.md, AGENTS.md, .mcp.json, .claude/CLAUDE.md, .claude/settings.json,
        .claude/settings.local.json, .claude/rules, .claude/agents, .claude/skills, .claude/commands,
        .claude/output-styles, "{home}/CLAUDE.md", "{home}/settings.json", "{home}/rules", "{home}/agents",
        "{home}/skills", "{home}/commands", "{home}/output-styles", "{home}/.credentials.json"]
      reset:
        send: { type: user, message: { role: user, content: /clear } }
        expect: { type: conversation_reset }
        until: { type: result }
        sessionRef: $.session_id
    stream:
      rules:
        - { use: stream-json, except: [usage] }
        - { use: stream-json.text-delta, emit: { type: message, id: $.api_message_id } }
        - when: { type: stream_event, event.type: message_start }
          emit: { type: usage, from: $.event.message.usage, shape: anthropic, outputTokens: null }
        - when: { type: stream_event, event.type: message_delta }
          emit: { type: usage, outputTokens: $.event.usage.output_tokens }
        - when: { type: system, subtype: init }
          each: $.mcp_servers
          where: { status: failed }
          emit: { type: notice, message: { $text: ["The MCP server ", $item.name, " did not start."] } }
        - when: { type: stream_event, abandoned_blocks: $any, parent_tool_use_id: null }
          emit: { type: finish, reason: discarded }
        # An API failure comes as an assistant message with `error`. For a 403 the result's status tells more.
        - when: { type: assistant, parent_tool_use_id: null, error: $any }
          unless: { api_error: request_forbidden }
          emit:
            type: error
            fatal: true
            message: $.message.content
            status: { $lookup: [$.error, { rate_limit: 429, overloaded: 529, server_error: 500 }] }
            kind:
              $lookup:
                - $.error
                - { authentication_failed: auth, oauth_org_not_allowed: auth, verification_required: auth,
                    cloud_credential_error: auth, billing_error: billing, account_on_hold: billing,
                    model_not_found: invalid-model, max_output_tokens: output-limit }
        - when: { type: system, subtype: permission_denied }
          emit: { type: tool.result, id: $.tool_use_id, output: $.message, denied: true }
        - &result { use: stream-json.result, emit: { type: tool.result, isError: { $first: [$item.is_error, false] } } }
        - when: { type: system, subtype: api_retry }
          emit:
            type: error
            status: $.error_status
            message: { $text: ["Retrying after ", { $first: [$.error_status, connection error] }, " ", $.error] }
        - when: { type: rate_limit_event, rate_limit_info: { status: rejected, isUsingOverage: [false, null] } }
          emit: { type: error, kind: rate-limit, message: The plan is used up., retryAt: $.rate_limit_info.resetsAt }
        - when: { type: result }
          each: $.permission_denials
          emit: { type: tool.result, id: $item.tool_use_id, name: $item.tool_name, input: $item.tool_input,
            denied: true }
        # Older versions tell only the cost since their process started.
        - when: { type: result, model_usage_since_last_result: null }
          emit: { type: usage, total: conversation, costUsd: $.total_cost_usd }
        # The one figure that has subagents and leaves out earlier turns.
        - when: { type: result }
          emit:
            type: usage
            total: run
            from: $.model_usage_since_last_result.*
            shape: { inputTokens: [inputTokens, cacheReadInputTokens, cacheCreationInputTokens],
              cachedInputTokens: cacheReadInputTokens, outputTokens: outputTokens, costUsd: costUSD }
        - { use: stream-json.completed, emit: { type: answer, output: $.structured_output } }
        - use: stream-json.failed
          emit: { type: error, status: $.api_error_status, kind: { $lookup: [$.stop_reason, { refusal: content-filter }] } }
  sdk:
    <<: *cli
    binaryEnv: CLAUDE_SDK_BIN
    note: Needs `@anthropic-ai/claude-agent-sdk`. It adds `onApproval`, steering, and sessions on one process.
    # Added when a process opens. As options they would change the launch, and cost a session a process each turn.
    plugin: { resume: *resume, fork: *fork }
    options:
      <<: *options
      resume: {}
      fork: {}
      onApproval:
        args: [--permission-prompt-tool, stdio]
        vars: { mode: manual, tools: [Read, Grep, Glob, Edit, Write, NotebookEdit, Bash, WebFetch, WebSearch] }
        # Under `none` even reading is the caller's to decide.
        also:
          - { when: { permission: none }, files: { settings.json: { permissions: { ask: [Read, Grep, Glob] } } } }
          # Otherwise commands that it knows to only read run unasked. This rule would outrank an approved one.
          - { when: { approveTools: null }, files: { settings.json: { permissions: { ask: [Bash] } } } }
models:
  args: &query [-p, --verbose, --input-format, stream-json, --output-format, stream-json, --no-session-persistence,
    --strict-mcp-config, --setting-sources, user, --settings, '{"disableAllHooks":true}']
  send: [{ type: control_request, request_id: "1", request: { subtype: list_models } }]
  rules:
    - each: $.response.response.models
      emit: &model
        type: model
        id: $item.value
        name: $item.displayName
        isDefault: { $lookup: [$item.value, { default: true }] }
        efforts: { $first: [$item.supportedEffortLevels, []] }
    - { each: $.response.response.models, emit: { <<: *model, id: $item.resolvedModel, name: null, isDefault: false } }
    - &answered { when: { type: control_response, response.subtype: success }, end: completed }
    - &refused { when: { response.subtype: error }, emit: { type: error, message: $.response.error }, end: failed }
limits:
  args: *query
  send: [{ type: control_request, request_id: "1", request: { subtype: get_usage } }]
  rules:
    - emit: { type: plan, name: $.response.response.subscription_type }
    - each: $.response.response.rate_limits
      emit:
        type: window
        id: $item.key
        name: { $capture: [$item.key, "^(?:(?:five_hour|seven_day)_?)?(.*)"] }
        minutes: { $lookup: [{ $capture: [$item.key, "^([a-z]+_[a-z]+)"] }, { five_hour: 300, seven_day: 10080 }] }
        usedPercent: $item.value.utilization
        resetsAt: $item.value.resets_at
    - each: $.response.response.rate_limits.model_scoped
      emit: { type: window, id: { $text: [model., $item.display_name] }, name: $item.display_name,
        usedPercent: $item.utilization, resetsAt: $item.resets_at }
    - *answered
    - *refused
history:
  path: "{home}/projects/{project}/{sessionRef}.jsonl"
  project: { maxLength: 200 }
  rules:
    - { when: { type: [user, assistant] }, emit: { type: conversation, sessionRef: $.sessionId, cwd: $.cwd } }
    # One answer is stored as a record for each block, all with its id.
    - when: { type: [user, assistant], isSidechain: false, isMeta: [false, null], isCompactSummary: null }
      unless: [{ message.model: <synthetic> }, { message.content: { $match: ^<command-name>/clear< } }]
      emit: { type: entry, id: { $first: [$.message.id, $.uuid] }, role: $.type, timestamp: $.timestamp }
    - when: { type: user, message.content: { $match: ^<command-(name|message)> } }
      emit:
        type: command
        name: { $capture: [$.message.content, "<command-name>/?([^<]*)"] }
        text: { $capture: [$.message.content, "<command-args>([^]*)</command-args>"] }
    - when: { type: user, message.content: { $match: "^(?!<((local-)?command-|task-notification|system-reminder))" } }
      emit: { type: message, text: $.message.content }
    - use: stream-json.text
      when: { type: [user, assistant] }
      where: { type: text, text: { $match: '^(?!<system-reminder>|<ide_|\[Request interrupted|\[Image: source)' } }
    - { each: $.message.content, where: { type: thinking }, emit: { type: reasoning, text: $item.thinking } }
    - use: stream-json.call
    - *result
    - when: { type: assistant, isSidechain: false }
      unless: { message.model: <synthetic> }
      emit: { type: usage, total: run, from: $.message.usage, shape: anthropic }
verify:
  # Without it, the control under `full` cannot run as root.
  env: { IS_SANDBOX: "1" }
  folder: 'Primary working directory: (.+)'
  read: { name: Read, input: { file_path: "{path}" } }
  write: { name: Write, input: { file_path: "{path}", content: "{text}" } }
  search: { name: Grep, input: { pattern: "{text}", path: "{path}", output_mode: content } }
  shell: { name: Bash, input: { command: "{command}" } }
