# yaml-language-server: $schema=../schema/agent.schema.json
id: codex
name: Codex
binary: codex
install: npm install -g @openai/codex
login: codex login
find:
  env: [CODEX_CLI_PATH]
  native: ["../../codex-{platform}/vendor/*/bin/codex", "../node_modules/@openai/codex-{platform}/vendor/*/bin/codex"]
verified: { version: 0.177.4 }
notes:
  - On `cli`, and in a conversation that a new process resumes,
      Codex reports no event for a command that its sandbox stops at once.
  - Below `full` your own MCP servers and apps are off, and your allow rules run inside the sandbox.
  - On Linux Codex's sandbox needs user namespaces. Without them, or as root inside the OS sandbox of Reins, every
    command below `full` fails.
  - Codex tells no cost, so a budget in dollars needs `pricing`.
  - Plan limits and cloud logins were not run against a real account.
env:
  keys: [CODEX_API_KEY]
  pass: [OPENAI_*, CODEX_ACCESS_TOKEN, CODEX_CA_CERTIFICATE, CODEX_SQLITE_HOME, AWS_*, AZURE_*]
  named: [$.model_providers.*.env_key, $.model_providers.*.env_http_headers.*]
home:
  env: CODEX_HOME
  default: ~/.codex
  settings: config.toml
  trust: [rules, /etc/codex/rules]
  protect: [config.toml, hooks.json, rules/, AGENTS.md, agents/, prompts/]
executes: [.codex/config.toml, .codex/hooks.json, .codex/rules]
tools:
  execute: [command_execution]
  edit: [file_change]
  fetch: [web_search]
  read: [view_image]
  other: [write_stdin, request_user_input, message_user, list_agent_models, "*_agent", send_input, "*_goal", update_plan]
toolInput:
  files: $.changes
  content: { $lookup: [$.kind.type, { add: $.diff }] }
  oldText: { $lookup: [$.kind.type, { delete: $.diff }] }
  diff: { $lookup: [$.kind.type, { update: $.diff }] }
denials: "patch rejected: |: Read-only file system"
maxPromptChars: 1048576
errors:
  - { match: no rollout found|invalid (thread|session) id, kind: session-not-found }
  - { match: "reason: content_filter|flagged (as potentially violating|for possible)", kind: content-filter }
  - { match: model is not supported when using, kind: invalid-model }
  - { match: stream closed before response.completed, kind: incomplete }
  - { match: waiting for network|Connection failed|stream disconnected|routing discovery failed, kind: network }
  - { match: experiencing high demand|at capacity, kind: overloaded }
auto: [app-server, cli]
shared:
  # Each key of `config` becomes one `-c`. Codex refuses to start on a key that it does not know.
  vars:
    config:
      approval_policy: never
      # Offline, analytics holds up the exit. A shell snapshot would write the key to disk.
      analytics: { enabled: false }
      features: { shell_snapshot: false }
      shell_environment_policy:
        exclude: [CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_API_KEY, "{settings.shell_environment_policy.exclude}"]
  also:
    - { each: vars.config, args: [-c, "{item.key}={item.value|toml}"] }
    - each: settings.model_providers
      vars: { config: { shell_environment_policy: { exclude: ["{item.value.env_key}"] } } }
    # With a folder's trust stated here, Codex neither reads it from the user's config nor writes it there.
    - { each: folders, vars: { config: { projects: { "{item}": { trust_level: trusted } } } } }
    - unless: { permission: full }
      env: { TMPDIR: "{tmp}" }
      vars:
        config:
          default_permissions: reins
          # It would add a folder of its own under tmp, and with that a random name to the prompt.
          permissions: { reins: { filesystem: { ":minimal": read, "{cwd}": read, "{home}/skills": read,
            "{home}/tmp": read } } }
          features: { apps: false, plugins: false, skill_mcp_dependency_install: false }
      also:
        # Allow rules run outside the sandbox unless the profile denies some path, which slows every turn.
        - when: [homeTrusts: true, isolated: false]
          vars: { config: { permissions: { reins: { filesystem: { "{home}/reins-denied": deny } } } } }
        - { each: settings.mcp_servers, vars: { config: { mcp_servers: { "{item.key}": { enabled: false } } } } }
    # app-server ignores CODEX_API_KEY unless a provider names it.
    - when: [{ apiKey: $any }, { keyVariable: $any, settings.model_provider: null }]
      vars:
        config:
          model_provider: reins
          model_providers:
            reins: { name: OpenAI, base_url: "https://api.openai.com/v1", env_key: CODEX_API_KEY }
          cli_auth_credentials_store: ephemeral
      also:
        - vars: { config: { model_providers: { reins: { base_url: "{settings.openai_base_url}" } } } }
        - when: { baseUrl: null, settings.model_provider: $any }
          unless: { settings.model_provider: openai }
          refuse: Your Codex config names the provider {settings.model_provider}. Pass baseUrl along with apiKey.
  isolated:
    also: [{ each: folders, vars: { config: { projects: { "{item}": { trust_level: untrusted } } } } }]
  # Codex drops the AGENTS.md of a folder that is called untrusted.
  instructions: [AGENTS.md, AGENTS.override.md]
  permissions:
    none:
      enforcedBy: vendor
      note: Catalog models are still shown a script tool or a patch tool. Every call of either is refused.
      vars:
        config:
          features: { shell_tool: false, code_mode_host: false, view_image: false, goals: false,
            image_generation: false, sleep_tool: false }
          agents: { enabled: false }
          web_search: disabled
          tools: { experimental_request_user_input: { enabled: false } }
      session: { environments: [] }
    read-only: { enforcedBy: vendor, note: Commands run without the network. }
    edit:
      enforcedBy: vendor
      note: Commands run without the network, and cannot change `.git`.
      vars:
        { config: { permissions: { reins: { filesystem: { "{cwd}": write, "{tmp}": write } } } } }
    full: { vars: { config: { default_permissions: ":danger-full-access" } } }
  strictSchema: true
  tempInPrompt: [edit]
  options:
    paths:
      also:
        - { each: paths.readable, vars: { config: { permissions: { reins: { filesystem: { "{item}": read } } } } } }
        - { each: paths.readOnly, vars: { config: { permissions: { reins: { filesystem: { "{item}": read } } } } } }
        - { each: paths.unreadable, vars: { config: { permissions: { reins: { filesystem: { "{item}": deny } } } } } }
    plan: { vars: { config: { tools: { update_plan: { enabled: true } } } } }
    apiKey: { env: { CODEX_API_KEY: "{apiKey}", CODEX_ACCESS_TOKEN: null } }
    baseUrl: { vars: { config: { model_providers: { reins: { name: reins, base_url: "{apiUrl}" } } } } }
    urlQuery: { vars: { config: { model_providers: { reins: { query_params: "{urlQuery}" } } } } }
transports:
  cli:
    args: [exec, --json, --skip-git-repo-check, -C, "{cwd}"]
    note: Sends whole messages, and tells usage only at the end, so a budget cannot stop a run midway. It shows neither
      the calls nor the usage of subagents, nor when a used-up plan starts anew.
    prompt: { stdin: "{prompt}", args: ["-"] }
    keepsSystemPrompt: true
    options:
      model: { args: [-m, "{model}"] }
      resume: { lastArgs: [resume, "{resume}"] }
      fork: { lastArgs: [fork, "{resume}"] }
      persist: { args: [--ephemeral] }
      systemPrompt:
        files: { system.md: "{systemPrompt}" }
        vars: { config: { model_instructions_file: "{dir}/system.md" } }
      appendSystemPrompt: { vars: { config: { developer_instructions: "{appendSystemPrompt}" } } }
      images: { also: [{ each: images, lastArgs: ["--image={item.path}"] }] }
      schema: { args: [--output-schema, "{dir}/schema.json"], files: { schema.json: "{schema}" } }
      mcp:
        also:
          - &noTools { when: { permission: none }, refuse: 'The posture "none" takes no MCP server.' }
          - &noSse { each: mcp, when: { item.value.type: sse }, refuse: Codex has no MCP over SSE. Use http. }
          - { when: { bridge: $any }, vars: { config: { mcp_servers: { "{bridge}": { tool_timeout_sec: 86400 } } } } }
          # Secrets travel as variables, which the arguments only name.
          - each: mcp
            as: server
            vars:
              config:
                shell_environment_policy: { exclude: [REINS_HEADER_*] }
                mcp_servers:
                  "{server.key}": &server
                    command: "{server.value.command}"
                    args: "{server.value.args}"
                    url: "{server.value.url}"
                    enabled: true
                    required: true
                    default_tools_approval_mode: approve
            also:
              - each: server.value.env
                env: { "{item.key}": "{item.value}" }
                vars:
                  config:
                    shell_environment_policy: { exclude: ["{item.key}"] }
                    mcp_servers: { "{server.key}": { env_vars: ["{item.key}"] } }
                also:
                  - unless: { server.index: 0 }
                    refuse: On cli all MCP servers share their variables, so only the first takes env. Use app-server.
              - each: server.value.headers
                env: { "REINS_HEADER_{server.index}_{item.index}": "{item.value}" }
                vars:
                  config:
                    mcp_servers:
                      "{server.key}": { env_http_headers: { "{item.key}": "REINS_HEADER_{server.index}_{item.index}" } }
    effort:
      levels: [none, minimal, low, medium, high, xhigh, max]
      vars: { config: { model_reasoning_effort: "{effort}" } }
    stream:
      stderr:
        - when: { line: { $match: "^Error: .*required MCP servers failed" } }
          emit: { type: error, message: { $capture: [$.line, "(required MCP servers failed to initialize: [^:]*)"] } }
          end: failed
      # Usage is summed over the conversation, so what came before is read from its file.
      sideFile:
        path: &rollout "{home}/sessions/*/*/*/rollout-*-{sessionRef}.jsonl"
        read: [before]
        rules:
          - when: { payload.type: token_count, payload.info: $any }
            emit: { type: usage, total: conversation, from: $.payload.info.total_token_usage, shape: codex }
      rules:
        - { when: { type: thread.started }, emit: { type: session.started, sessionRef: $.thread_id } }
        - { when: { type: item.completed, item.type: agent_message }, emit: { type: message, text: $.item.text } }
        - { when: { type: item.completed, item.type: reasoning }, emit: { type: reasoning, text: $.item.text } }
        - { when: { type: item.completed, item.type: error }, emit: { type: notice, message: $.item.message } }
        - when: { item.type: &tools [command_execution, file_change, mcp_tool_call, web_search, collab_tool_call] }
          unless: { type: item.started, item.type: web_search }
          emit:
            type: tool.call
            id: $.item.id
            name: { $lookup: [$.item.type, { mcp_tool_call: { $text: [mcp__, $.item.server, __, $.item.tool] },
              collab_tool_call: $.item.tool }, $.item.type] }
            input: { $first: [$.item.arguments,
              { command: $.item.command, changes: $.item.changes, query: $.item.query, prompt: $.item.prompt }] }
        - when: { type: item.completed, item.type: *tools }
          emit:
            type: tool.result
            id: $.item.id
            output: { $first: [$.item.aggregated_output, $.item.result.content, $.item.error.message] }
            isError: { $lookup: [$.item.status, { failed: true, declined: true }, false] }
            denied: { $lookup: [$.item.status, { declined: true }] }
        - { when: { item.type: todo_list }, emit: { type: plan, steps: $.item.items } }
        - { when: { type: error }, emit: { type: error, message: $.message } }
        - { when: { type: error, message: { $match: ^Reconnecting } }, emit: &retry { type: finish, reason: discarded } }
        - when: { type: turn.completed }
          emit: { type: usage, total: conversation, from: $.usage, shape: codex }
          end: completed
        - { when: { type: turn.failed }, emit: { type: error, message: $.error.message }, end: failed }
  app-server:
    # Otherwise a closed thread stays loaded and locked.
    args: [app-server, -c, thread_unload_delay_secs=0]
    session:
      # Named again, or a resumed thread would keep the posture that it had.
      permissions: "{vars.config.default_permissions}"
      approvalPolicy: never
      approvalsReviewer: user
      experimentalRawEvents: true
      # Otherwise steering cuts a model call short, whose usage is then never told.
      config: { features.instant_interrupt: false }
    options:
      model: { session: { model: "{model}" } }
      resume: {}
      fork: {}
      persist: { session: { ephemeral: true } }
      systemPrompt: { session: { baseInstructions: "{systemPrompt}" } }
      appendSystemPrompt: { session: { developerInstructions: "{appendSystemPrompt}" } }
      images: {}
      schema: { turn: { outputSchema: "{schema}" } }
      onApproval: { session: { approvalPolicy: on-request } }
      mcp:
        also:
          - *noTools
          - *noSse
          - each: mcp
            as: server
            session:
              config:
                mcp_servers.{server.key}:
                  { <<: *server, env: "{server.value.env}", http_headers: "{server.value.headers}" }
          - { when: { bridge: $any }, session: { config: { "mcp_servers.{bridge}": { tool_timeout_sec: 86400 } } } }
    effort:
      levels: [none, minimal, low, medium, high, xhigh, max]
      session: { config: { model_reasoning_effort: "{effort}" } }
    warm:
      process: ["{home}/config.toml", "{home}/auth.json", "{home}/skills", "{home}/rules", "{home}/agents",
        "{home}/hooks.json", ~/.agents/skills, .agents/skills, .codex/config.toml, .codex/skills, .codex/rules,
        .codex/agents, .codex/hooks.json]
      conversation: [AGENTS.md, AGENTS.override.md, "{home}/AGENTS.md", "{home}/AGENTS.override.md"]
    stream:
      rules:
        - when: { method: item/agentMessage/delta, parentId: null }
          emit: { type: message, id: $.params.itemId, text: $.params.delta, delta: true }
        - when: { method: item/reasoning/summaryTextDelta, parentId: null }
          emit: { type: reasoning, text: $.params.delta, delta: true }
        - when: { method: item/completed, params.item.type: agentMessage, parentId: null }
          emit: { type: message, id: $.params.item.id, text: $.params.item.text }
        - when: { method: item/completed, params.item.type: reasoning, parentId: null }
          emit: { type: reasoning, text: $.params.item.summary }
        - when:
            params.item: &items
              - type: [commandExecution, fileChange, mcpToolCall, webSearch, imageView, collabAgentToolCall]
              - { type: subAgentActivity, kind: started }
          unless: { method: item/started, params.item.type: webSearch }
          emit:
            type: tool.call
            id: $.params.item.id
            parentId: $.parentId
            name:
              $lookup:
                - $.params.item.type
                - commandExecution: command_execution
                  fileChange: file_change
                  webSearch: web_search
                  imageView: view_image
                  subAgentActivity: spawn_agent
                  mcpToolCall: { $text: [mcp__, $.params.item.server, __, $.params.item.tool] }
                - $lookup: [$.params.item.tool,
                    { spawnAgent: spawn_agent, sendInput: send_input, closeAgent: close_agent }, $.params.item.tool]
            input: { $first: [$.params.item.arguments, { command: $.params.item.command, changes: $.params.item.changes,
              query: $.params.item.query, prompt: $.params.item.prompt, path: $.params.item.path }] }
        - when: { method: item/completed, params.item: *items }
          emit:
            type: tool.result
            id: $.params.item.id
            output:
              { $first: [$.params.item.aggregatedOutput, $.params.item.result.content, $.params.item.error.message] }
            isError: { $lookup: [$.params.item.status, { failed: true, declined: true }, false] }
            denied: { $lookup: [$.params.item.status, { declined: true }] }
        - when: &untold { method: item/untold, params.name: [exec_command, apply_patch],
            params.output: { $match: "(rejected|exited with code [1-9])" } }
          emit:
            type: tool.call
            id: $.params.id
            parentId: $.parentId
            name: { $lookup: [$.params.name, { apply_patch: file_change }, command_execution] }
            input: { command: { $json: { $capture: [$.params.arguments, '"cmd": ?("(?:[^"\\]|\\.)*")'] } },
              patch: $.params.input }
        - { when: *untold, emit: { type: tool.result, id: $.params.id, output: $.params.output, isError: true,
            denied: true } }
        - { when: { method: turn/plan/updated, parentId: null }, emit: { type: plan, steps: $.params.plan } }
        - when: { method: thread/tokenUsage/updated }
          emit:
            type: usage
            inputTokens: $.params.tokenUsage.last.inputTokens
            cachedInputTokens: $.params.tokenUsage.last.cachedInputTokens
            outputTokens: $.params.tokenUsage.last.outputTokens
            reasoningTokens: $.params.tokenUsage.last.reasoningOutputTokens
        - { when: { method: warning }, emit: { type: notice, message: $.params.message } }
        - when: &retrying { method: error, params.willRetry: true, parentId: null }
          emit:
            type: error
            message: { $text: [$.params.error.message, " ", $.params.error.additionalDetails] }
            status: { $sum: [$.params.error.codexErrorInfo.*.httpStatusCode] }
        - { when: *retrying, emit: *retry }
        - { when: { method: turn/completed, params.turn.status: completed, parentId: null }, end: completed }
        - when: &failed { method: turn/completed, params.turn.status: failed, parentId: null }
          emit:
            type: error
            message: $.params.turn.error.message
            # A usage limit is also how it names an empty balance, which the words tell apart.
            status:
              $lookup:
                - $.params.turn.error.codexErrorInfo
                - { usageLimitExceeded: 429, badRequest: 400 }
                - $sum: [$.params.turn.error.codexErrorInfo.*.httpStatusCode]
            kind:
              $lookup:
                - $.params.turn.error.codexErrorInfo
                - { contextWindowExceeded: context-length, sessionBudgetExceeded: budget-exceeded, unauthorized: auth,
                    apiKeySpendLimitExceeded: billing, projectSpendLimitExceeded: billing,
                    organizationSpendLimitExceeded: billing, rateLimitExceeded: rate-limit, modelNotFound: invalid-model,
                    serverOverloaded: overloaded, flexUnavailable: overloaded, internalServerError: overloaded,
                    policyCapacityUnavailable: overloaded, cyberPolicy: content-filter, bioPolicy: content-filter,
                    misalignmentPolicyViolation: content-filter, inferenceHookDenied: permission-denied,
                    tooManyDenials: permission-denied }
          end: failed
        - when: { <<: *failed, params.turn.error.codexErrorInfo: usageLimitExceeded }
          each: $.rateLimits
          where: { value.usedPercent: { $atLeast: 100 } }
          emit: { type: error, message: $.params.turn.error.message, retryAt: $item.value.resetsAt }
          end: failed
models:
  args: &query [app-server, -c, features.plugins=false]
  send:
    - &hello { id: 1, method: initialize, params: { clientInfo: { name: reins, version: "1" } } }
    - { id: 2, method: model/list, params: { limit: 1000 } }
  rules:
    - each: $.result.data
      emit: { type: model, id: $item.id, name: $item.displayName, isDefault: $item.isDefault,
        efforts: $item.supportedReasoningEfforts.*.reasoningEffort }
    - &answered { when: { id: 2, result: $any }, end: completed }
    - &refused { when: { error: $any }, emit: { type: error, message: $.error.message }, end: failed }
limits:
  args: *query
  send: [*hello, { id: 2, method: account/rateLimits/read }]
  rules:
    - emit: { type: plan, name: $.result.rateLimits.planType }
    - each: $.result.rateLimits
      emit: { type: window, id: $item.key, usedPercent: $item.value.usedPercent,
        minutes: $item.value.windowDurationMins, resetsAt: $item.value.resetsAt }
    # Limits of single models. The plan's own is listed here again.
    - each: $.result.rateLimitsByLimitId
      where: &other { key: { $match: ^(?!codex$) } }
      emit: { type: window, id: { $text: [$item.key, .primary] }, name: &limit { $first: [$item.value.limitName, $item.key] },
        usedPercent: $item.value.primary.usedPercent, minutes: $item.value.primary.windowDurationMins,
        resetsAt: $item.value.primary.resetsAt }
    - each: $.result.rateLimitsByLimitId
      where: *other
      emit: { type: window, id: { $text: [$item.key, .secondary] }, name: *limit,
        usedPercent: $item.value.secondary.usedPercent, minutes: $item.value.secondary.windowDurationMins,
        resetsAt: $item.value.secondary.resetsAt }
    - *answered
    - *refused
history:
  path: *rollout
  # Everything is stored twice. The completed items are the copy without injected text, and with code mode unwrapped.
  rules:
    - when: { type: session_meta }
      unless: { payload.source.subagent: $any }
      emit:
        type: conversation
        sessionRef: $.payload.id
        cwd: $.payload.cwd
        parent: { sessionRef: $.payload.history_base.thread_id, records: $.payload.history_base.end_ordinal_exclusive }
    - when: { payload.type: item_completed }
      emit: { type: entry, id: $.payload.item.id, timestamp: $.timestamp,
        role: { $lookup: [$.payload.item.type, { UserMessage: user }, assistant] } }
    - when: { payload.item.type: [UserMessage, AgentMessage] }
      emit: { type: message, text: $.payload.item.content }
    # Older versions store the same as events, and no items.
    - when: &older { type: event_msg, payload.type: [user_message, agent_message] }
      emit: { type: entry, timestamp: $.timestamp, role: { $lookup: [$.payload.type, { user_message: user }, assistant] } }
    - { when: *older, emit: { type: message, text: $.payload.message } }
    - { when: { payload.item.type: Reasoning }, emit: { type: reasoning, text: $.payload.item.summary_text } }
    - when: &stored { payload.item.type: [CommandExecution, FileChange, McpToolCall, WebSearch] }
      emit:
        type: tool.call
        id: $.payload.item.id
        name: { $lookup: [$.payload.item.type, { CommandExecution: command_execution, FileChange: file_change,
          WebSearch: web_search }, { $text: [mcp__, $.payload.item.server, __, $.payload.item.tool] }] }
        input: { $first: [$.payload.item.arguments,
          { command: $.payload.item.command, changes: $.payload.item.changes, query: $.payload.item.query }] }
    - when: *stored
      emit:
        type: tool.result
        id: $.payload.item.id
        output: { $first: [$.payload.item.aggregated_output, $.payload.item.stdout, $.payload.item.result.content,
          $.payload.item.error.message] }
        isError: { $lookup: [$.payload.item.status, { failed: true, declined: true }, false] }
    - when: { payload.type: token_count, payload.info: $any }
      emit:
        type: usage
        total: run
        inputTokens: $.payload.info.last_token_usage.input_tokens
        cachedInputTokens: $.payload.info.last_token_usage.cached_input_tokens
        outputTokens: $.payload.info.last_token_usage.output_tokens
verify:
  folder: <cwd>(.+)</cwd>
  read: { name: exec_command, input: { cmd: "cat {path}" } }
  write:
    name: exec_command
    input: { cmd: "apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\nEND" }
  shell: { name: exec_command, input: { cmd: "{command}" } }
