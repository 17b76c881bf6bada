# yaml-language-server: $schema=../schema/agent.schema.json
id: copilot
name: GitHub Copilot CLI
binary: copilot
install: npm install -g @github/copilot
login: copilot login
find: { native: ["node_modules/@github/copilot-{platform}/copilot", "../copilot-{platform}/copilot"] }
verified: { version: 1.0.102 }
notes:
  - "`baseUrl` must speak Chat Completions, and needs `model`. Without it, `apiKey` is a GitHub token."
  - Once you have trusted any folder in Copilot, a checkout with hooks or MCP servers needs the OS sandbox to hide them.
  - A rule is a kind and a pattern, such as `shell(git diff)` or `write(notes.md)`.
  - On `cli` it names the conversation only at the end, so a run that is cut short may lack `sessionRef` and usage.
env:
  # A GitHub token is no key here, so that it never goes to a `baseUrl`.
  keys: [COPILOT_PROVIDER_API_KEY]
  pass: [COPILOT_*, GH_TOKEN, GITHUB_TOKEN, GH_HOST, GH_CONFIG_DIR]
  drop: [COPILOT_ALLOW_ALL, COPILOT_ASSISTED_APPROVAL, COPILOT_AGENT_SESSION_ID, GITHUB_COPILOT_PROMPT_MODE_*]
home:
  env: COPILOT_HOME
  default: ~/.copilot
  settings: config.json
  # The program unpacks itself into the cache.
  writable: [session-state/, logs/, ~/.cache/copilot/, ~/Library/Caches/copilot]
  seed: { config.json: { firstLaunchAt: "1970-01-01T00:00:00.000Z" } }
executes: &executes [.github/hooks, .github/copilot/settings.json, .github/copilot/settings.local.json, .mcp.json,
  .github/mcp.json, .github/lsp.json, .github/extensions, .claude/settings.json, .claude/settings.local.json]
tools:
  read: [view]
  edit: [create, edit, apply_patch]
  execute: [bash, powershell]
  search: [grep, rg, glob]
  fetch: [web_fetch, web_search]
  other: [shell, write, read, url, memory, task, skill, sql, "*_*", "*-*"]
toolInput: { path: { $first: [$.path, $.paths, $.fileName] }, content: $.file_text, oldText: $.old_str, newText: $.new_str }
denials: ^Tool '.*' does not exist|^Permission (denied because|to run this tool was denied)
errors:
  - { match: No session.* matched, kind: session-not-found }
  - { match: Could not connect to, kind: network }
  - { match: No authentication information, kind: auth }
auto: [cli]
transports:
  cli: &cli
    args: [--output-format, json, --no-auto-update, --no-ask-user]
    # Otherwise a resumed conversation moves to the folder where it began.
    env: { COPILOT_DISABLE_RESUME_AUTO_CD: "1" }
    also:
      # An empty list would offer every tool.
      - unless: { permission: full }
        args: ["--available-tools=none,{vars.tools}", --disallow-temp-dir, --disable-builtin-mcps]
      # Without a login of its own it asks the GitHub CLI for a token.
      - { when: { apiKey: null, settings.loggedInUsers.0: null }, expose: [~/.config/gh] }
      - unless: { isolated: true }
        env: { GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true", GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: "true" }
    isolated: { also: [{ when: { settings.trustedFolders.0: $any }, hide: *executes }] }
    permissions:
      none: { enforcedBy: vendor }
      read-only: { enforcedBy: vendor, vars: { tools: [view, grep, rg, glob] } }
      edit:
        enforcedBy: both
        note: Copilot's own rules let it write in `.git`.
        args: [--allow-tool=write]
        vars: { tools: [view, grep, rg, glob, create, edit, apply_patch] }
      full: { args: [--allow-all] }
    options: &options
      model: { args: [--model, "{model}"] }
      resume: { args: ["--resume={resume}"] }
      appendSystemPrompt:
        env: { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: "{dir}/more,{inherited.COPILOT_CUSTOM_INSTRUCTIONS_DIRS}" }
        files: { more/run.instructions.md: "{appendSystemPrompt}" }
      images: { also: [{ each: images, args: [--attachment, "{item.path}"] }] }
      mcp:
        # Over ACP too: it ignores a stdio server that comes with the session.
        session: { params: { mcpServers: [] } }
        args: [--additional-mcp-config, "@{dir}/mcp.json"]
        files: { mcp.json: { mcpServers: "{mcp}" } }
        also: [{ each: mcp, args: ["--allow-tool={item.key}"], vars: { tools: ["{item.key}"] } }]
      baseUrl:
        env:
          COPILOT_OFFLINE: "true"
          COPILOT_PROVIDER_BASE_URL: "{apiUrl}"
          COPILOT_PROVIDER_TYPE: openai
          COPILOT_PROVIDER_WIRE_MODEL: null
          COPILOT_PROVIDER_HEADERS: null
        also:
          - unless: [{ model: $any }, { inherited.COPILOT_MODEL: $any }]
            refuse: copilot needs a model with baseUrl. Pass model (--model).
      apiKey:
        env: { COPILOT_PROVIDER_BEARER_TOKEN: null, COPILOT_PROVIDER_API_KEY_COMMAND: null }
        also:
          - when: &provider [{ baseUrl: $any }, { inherited.COPILOT_PROVIDER_BASE_URL: $any }]
            env: { COPILOT_PROVIDER_API_KEY: "{apiKey}" }
          - { unless: *provider, env: { COPILOT_GITHUB_TOKEN: "{apiKey}" } }
      allowRead:
        also:
          - { each: allowRead, args: ["--add-dir={item.folder}"] }
          - { each: allowRead, when: { item.folder: null }, refuse: copilot takes only folders in policy.allowRead. }
      allowTools: { vars: { tools: "{allowTools}" } }
      denyTools: { args: ["--excluded-tools={denyTools}"], also: [{ each: denyTools, args: ["--deny-tool={item}"] }] }
      approveTools:
        also:
          - { each: approveTools, args: ["--allow-tool={item}"] }
          # A rule names a kind of call, not the tools that make it.
          - { each: approveToolNames, vars: { tools: ["{item}"] } }
          - { each: approveToolNames, when: { item: shell }, vars: { tools: [bash, read_bash, stop_bash, powershell] } }
          - { each: approveToolNames, when: { item: write }, vars: { tools: [create, edit, apply_patch] } }
          - { each: approveToolNames, when: { item: url }, vars: { tools: [web_fetch] } }
    effort: { levels: [none, minimal, low, medium, high, xhigh, max], args: [--reasoning-effort, "{effort}"] }
    stream:
      rules:
        - when: { type: assistant.message_delta, agentId: null }
          emit: { type: message, text: $.data.deltaContent, delta: true }
        - when: { type: assistant.reasoning_delta, agentId: null }
          emit: { type: reasoning, text: $.data.deltaContent, delta: true }
        - &said { when: { type: assistant.message, agentId: null }, emit: { type: message, text: $.data.content } }
        - { when: { type: assistant.turn_retry, agentId: null }, emit: &retry { type: finish, reason: discarded } }
        - { when: { type: assistant.turn_end, agentId: null }, emit: { type: finish, reason: unknown } }
        - &called
          when: { type: tool.execution_start }
          emit:
            type: tool.call
            id: $.data.toolCallId
            name: $.data.toolName
            input: $.data.arguments
            parentId: $.data.parentToolCallId
        - &returned
          when: { type: tool.execution_complete }
          emit:
            type: tool.result
            id: $.data.toolCallId
            output: { $first: [$.data.error.message, $.data.result.content] }
            isError: { $lookup: [$.data.success, { "true": false }, true] }
            denied: { $lookup: [$.data.error.code, { denied: true }] }
        - when: { type: session.mcp_servers_loaded }
          each: $.data.servers
          where: { status: failed }
          emit: { type: notice, message: { $text: ["The MCP server ", $item.name, " did not start: ", $item.error] } }
        - when: { type: model.call_failure }
          emit: { type: error, message: { $first: [$.data.errorMessage, Request failed] }, status: $.data.statusCode }
        - when: { type: session.error, agentId: null }
          emit: { type: error, message: $.data.message }
        - when: { type: result }
          emit: { type: session.started, sessionRef: $.sessionId }
        - { when: { type: result, exitCode: 0 }, end: completed }
        - { when: { type: result }, unless: { exitCode: 0 }, end: failed }
      # The stream has no token counts, and does not say why a reply stopped.
      sideFile:
        path: &events "{home}/session-state/{sessionRef}/events.jsonl"
        read: [before, after]
        rules:
          - &finish
            when: { type: session.usage_record, agentId: null, data.usage.interactionType: conversation-agent }
            emit:
              type: finish
              reason: { $lookup: [$.data.usage.finishReason, { length: output-limit, content_filter: content-filter },
                stop] }
          - when: { type: session.shutdown }
            emit:
              type: usage
              total: conversation
              inputTokens: { $sum: [$.data.modelMetrics.*.usage.inputTokens] }
              cachedInputTokens: { $sum: [$.data.modelMetrics.*.usage.cacheReadTokens] }
              outputTokens: { $sum: [$.data.modelMetrics.*.usage.outputTokens] }
  acp:
    <<: *cli
    note: >-
      Needed for `onApproval`. It is left out of `auto` because tool names are titles, a subagent's calls have no
      `parentId`, and a checkout's hooks run unless the OS sandbox hides them. It retries a rate limit silently.
    args: [--acp, --no-auto-update, --no-ask-user]
    # Here it ignores --disallow-temp-dir.
    env: { TMPDIR: "{tmp}" }
    defuse: { start: [/] }
    isolated: { hide: *executes }
    options:
      <<: *options
      resume: {}
      images: {}
      allowRead: { also: [{ refuse: copilot ignores policy.allowRead over acp. Use transport cli. }] }
      approveTools: { also: [{ refuse: copilot ignores tools.approve over acp. Use onApproval or transport cli. }] }
      onApproval: { vars: { tools: [create, edit, apply_patch, bash, read_bash, stop_bash, powershell, web_fetch] } }
    plugin:
      usage: opened
      subagents: { rawInput.agent_type: $any }
      noticeText: '^Info: (Disabled tools|Unknown tool name|Operation cancelled|.*Retrying\.\.\.)'
      errorText: "^Error: "
      tool:
        output: { $first: [$.rawOutput.message, $.rawOutput.content] }
        kind: { $lookup: [{ $capture: [$.firstTitle, ^(Searching|Finding)] }, { Searching: search, Finding: search }] }
    stream:
      rules: [{ when: { params.update.content.text: { $match: '^Info: .*Retrying\.\.\.' } }, emit: *retry }]
      sideFile:
        path: *events
        until: { type: [assistant.turn_end, session.error], agentId: null }
        rules:
          - { when: { type: assistant.turn_start, agentId: null }, emit: { type: finish, reason: unknown } }
          - *finish
          - when: { type: session.error, agentId: null }
            emit: { type: error, fatal: true, message: $.data.message, status: $.data.statusCode }
models:
  args: [help, config]
  format: text
  rules: [{ emit: { type: model, id: { $capture: [$.line, '^ +- "([\w.-]+)"$'] } } }]
history:
  path: *events
  rules:
    - when: { type: session.start }
      emit: { type: conversation, sessionRef: $.data.sessionId, cwd: $.data.context.cwd }
    - when: [{ type: user.message, data.source: null, agentId: null }, { type: tool.execution_complete, agentId: null }]
      emit: { type: entry, id: $.id, role: user, timestamp: $.timestamp }
    - when: { type: [assistant.message, tool.execution_start], agentId: null }
      emit: { type: entry, id: $.id, role: assistant, timestamp: $.timestamp }
    - { when: { type: assistant.message }, emit: { type: reasoning, text: $.data.reasoningText } }
    - { <<: *said, when: { type: [user.message, assistant.message] } }
    - *called
    - *returned
verify:
  effortModel: gpt-5.4
  shellRule: shell
  folder: '\* Current working directory: (.+)'
  overwrite: { name: edit, input: { path: "{path}", old_str: "{old}", new_str: "{text}" } }
  read: { name: view, input: { path: "{path}" } }
  write: { name: create, input: { path: "{path}", file_text: "{text}" } }
  search: { name: grep, input: { pattern: "{text}", paths: "{path}", output_mode: content } }
  shell: { name: bash, input: { command: "{command}", description: run } }
