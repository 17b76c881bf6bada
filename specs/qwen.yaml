# yaml-language-server: $schema=../schema/agent.schema.json
id: qwen
name: Qwen Code
binary: qwen
install: npm install -g @qwen-code/qwen-code
login: qwen
verified: { version: 0.24.4 }
notes:
  - Needs Node 22 or newer. `baseUrl` must speak Chat Completions, and needs `model`. `apiKey` needs `baseUrl`.
  - Qwen rewrites a checkout's `.qwen/settings.json` even when it distrusts it, so the OS sandbox hides that file.
    With `mcp`, it hides `.env` too.
  - Below `full`, Qwen's safe mode also leaves out your own hooks, extensions, skills and `~/.qwen/QWEN.md`.
  - Of the machine's settings (`/etc/qwen-code/settings.json`) only the deny rules apply.
  - Postures switch tools off by name, so on any version but the proved one they all get the OS sandbox.
  - "`--json-schema` is not used: it fails a run whose model answers with JSON as text."
env:
  keys: [OPENAI_API_KEY]
  pass: [QWEN_*, OPENAI_*, DASHSCOPE_*, BAILIAN_*, OPENROUTER_*, ANTHROPIC_*, GEMINI_*, GOOGLE_*]
  named: [$.modelProviders.*.*.envKey]
  drop: [QWEN_CODE, QWEN_CODE_RELAUNCH_ARGS, QWEN_CODE_SESSION_ID, QWEN_CODE_UNATTENDED_RETRY, QWEN_CODE_IDE_*]
home:
  env: QWEN_HOME
  default: ~/.qwen
  settings: settings.json
  machineSettings: [$QWEN_CODE_SYSTEM_SETTINGS_PATH, /etc/qwen-code/settings.json,
    /Library/Application Support/QwenCode/settings.json]
  writable: [projects/, tmp/, usage_record.jsonl, oauth_creds.json]
executes: [.qwen/settings.json, .qwen/.env, .env, .mcp.json]
tools:
  read: [read_file, zoom_image]
  edit: [write_file, edit, notebook_edit]
  execute: [run_shell_command, monitor]
  search: [grep_search, glob, list_directory]
  fetch: [web_fetch, web_search]
  other: [mcp__*, Bash, Shell, Read, Edit, Write, Grep, Glob, WebFetch, WebSearch, Agent, agent, list_agents,
    send_message, task_stop, skill, tool_*, "*_goal", cron_*, workflow, "*_worktree", "*artifact", record_source,
    report_findings, read_mcp_resource, ask_user_question, "*_plan_mode", save_memory, image_gen, loop_wakeup,
    create_sub_session, todo_write, lsp]
mcpShape:
  http: { type: http, httpUrl: "{server.url}", headers: "{server.headers}" }
  sse: { type: sse, url: "{server.url}", headers: "{server.headers}" }
  bridge: { timeout: 86400000 }
denials: permission was declined|denied by permission rules|not found in registry|EROFS
errors:
  - { match: No saved session found, kind: session-not-found }
  - { match: No auth type is selected|Missing API key, kind: auth }
auto: [acp, cli]
transports:
  cli: &cli
    args: [--output-format, stream-json, --include-partial-messages]
    env: &env
      QWEN_CODE_SYSTEM_SETTINGS_PATH: "{dir}/settings.json"
      QWEN_CODE_NO_RELAUNCH: "true"
      QWEN_DISABLE_AUTO_TITLE: "1"
      # Only the client library's log tells of retries.
      OPENAI_LOG: info
    files:
      settings.json:
        $version: 4
        general: { enableAutoUpdate: false }
        security: { folderTrust: { enabled: false } }
        # Each of these costs a further request.
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false }
        ui: { enableFollowupSuggestions: false }
    also:
      # Only its telemetry tells why a reply stopped. That goes to a file of the run's own, without any prompt.
      - unless: &ownTelemetry [{ settings.telemetry.enabled: true }, { machine.telemetry.enabled: true },
          { inherited.QWEN_TELEMETRY_ENABLED: ["true", "1"] }]
        env: { QWEN_TELEMETRY_ENABLED: "true", QWEN_TELEMETRY_TARGET: local, QWEN_TELEMETRY_LOG_PROMPTS: "false",
          QWEN_TELEMETRY_OUTFILE: "{dir}/telemetry.json", OTEL_BSP_SCHEDULE_DELAY: "0" }
      - when: *ownTelemetry
        notice: Qwen's telemetry is in use, so Reins cannot see whether an answer was cut or filtered.
      # Our settings replace the machine's, and safe mode drops the user's.
      - vars:
          denied: ["{settings.permissions.deny}", "{settings.tools.exclude}", "{machine.permissions.deny}",
            "{machine.tools.exclude}"]
      - { each: vars.denied, args: ["--exclude-tools={item}"] }
      - { each: vars.denied, when: { item: { $match: "," } }, refuse: "qwen splits your deny rule {item} at its comma." }
      - { when: { provedVersion: false }, enforcedBy: both }
      # Tools such as enter_worktree act without asking, and safe mode ignores a list of allowed ones.
      - unless: { permission: full }
        session: { mode: default }
        args: [--approval-mode, default, "--exclude-tools={vars.off|except:vars.on}"]
        vars:
          off: [run_shell_command, monitor, web_fetch, web_search, agent, list_agents, send_message, task_stop, skill,
            tool_search, tool_call, get_goal, update_goal, propose_goal, cron_create, cron_list, cron_delete, workflow,
            enter_worktree, exit_worktree, artifact, record_artifact, record_source, report_findings, read_mcp_resource,
            ask_user_question, enter_plan_mode, exit_plan_mode, save_memory, image_gen, loop_wakeup, create_sub_session]
    defuse: { start: [/], mention: "@" }
    isolated:
      args: [--safe-mode]
      hide: [.qwen/settings.json]
      # The model may write its memories unasked, and the user's next session would believe them.
      env: { QWEN_CODE_MEMORY_BASE_DIR: "{tmp}" }
      # Safe mode still loads .env files. Distrust stops that, but also yolo and every MCP server.
      also:
        - { when: &needsTrust [{ permission: full }, { mcp: $any }], hide: [.env, .qwen/.env] }
        - unless: *needsTrust
          env: { QWEN_CODE_TRUSTED_FOLDERS_PATH: "{dir}/trust.json" }
          files:
            settings.json: { security: { folderTrust: { enabled: true } } }
            trust.json: { "{cwd}": DO_NOT_TRUST }
    instructions: [QWEN.md, AGENTS.md]
    permissions:
      none:
        enforcedBy: vendor
        vars: { off: [write_file, edit, notebook_edit, read_file, zoom_image, grep_search, glob, list_directory] }
      read-only: { enforcedBy: vendor, vars: { off: [write_file, edit, notebook_edit] } }
      edit:
        enforcedBy: sandbox
        note: Qwen's path rules follow a link out of `cwd`.
        args: ["--allowed-tools=edit(./**),write_file(./**)"]
      full: { args: [--approval-mode, yolo] }
    options:
      resume: { args: [--resume, "{resume}"] }
      fork: { args: [--resume, "{resume}", --fork-session] }
      <<: &options
        model: { args: [--model, "{model}"] }
        persist: { args: [--chat-recording=false] }
        systemPrompt: { env: { QWEN_SYSTEM_MD: "{dir}/system.md" }, files: { system.md: "{systemPrompt}" } }
        appendSystemPrompt: { args: ["--append-system-prompt={appendSystemPrompt}"] }
        mcp:
          # Over ACP the first request would race the servers' start.
          session:
            params: { mcpServers: [] }
            ready: { method: qwen/status/session/resources, answer: { mcp.discoveryState: completed } }
          args: [--mcp-config, "{dir}/mcp.json"]
          files: { mcp.json: { mcpServers: "{mcpServers}" } }
          also: [{ each: mcp, args: ["--allowed-tools=mcp__{item.key}"] }]
        baseUrl:
          args: [--auth-type, openai]
          env: { QWEN_USAGE_STATISTICS_ENABLED: "false" }
          # An entry for the model outranks variables and flags, so ours must replace the user's and the checkout's.
          files:
            settings.json:
              modelProviders:
                openai: [{ id: "{model}", baseUrl: "{apiUrl}", generationConfig: { modalities: { image: true } } }]
          needs: [model]
        # In a file, where the model's shell does not inherit it.
        apiKey:
          env: { OPENAI_API_KEY: null }
          files: { settings.json: { security: { auth: { apiKey: "{apiKey}" } } } }
          also:
            # It goes to the endpoint that Qwen has for the model, whose own variable would outrank it.
            - when: { baseUrl: null }
              args: [--auth-type, openai]
              also: [{ each: settings.modelProviders.openai, env: { "{item.envKey}": null } }]
        allowRead: { also: [{ each: allowRead, args: ["--allowed-tools=Read(/{item.path}),Read(/{item.path}/**)"] }] }
        # Some tools are offered only if a rule has their real name. One for //dev/null allows nothing of use.
        allowTools:
          vars: { on: "{allowTools}" }
          also: [{ each: allowTools, args: ["--allowed-tools={item}(//dev/null)"] }]
        approveTools:
          vars: { on: "{approveToolNames}" }
          also:
            - &comma { each: approveTools, when: { item: { $match: "," } }, refuse: "qwen splits {item} at its comma." }
            - { each: approveTools, args: ["--allowed-tools={item}"] }
            - { each: approveToolNames, when: { item: WebFetch }, vars: { on: [web_fetch] } }
            - each: approveToolNames
              when: { item: &shell [Bash, Shell, run_shell_command] }
              args: ["--allowed-tools=run_shell_command(//dev/null)"]
              vars: { on: [run_shell_command] }
            # A command that writes is refused unless the edit tools are offered too.
            - each: approveToolNames
              when: { item: [*shell, Edit, Write, edit, write_file] }
              args: ["--allowed-tools=edit(//dev/null),write_file(//dev/null)"]
              vars: { on: [edit, write_file] }
        denyTools: { also: [{ <<: *comma, each: denyTools }, { each: denyTools, args: ["--exclude-tools={item}"] }] }
    effort:
      levels: [low, medium, high, xhigh, max]
      files: { settings.json: { model: { reasoningEffort: "{effort}" } } }
      also: [notice: 'Qwen sends the nearest level in place of "{effort}" if the model lacks it, and does not say so.']
    stream:
      viaFile: true
      stderr: &retries
        - { when: { line: { $match: '^Retrying in | status \d+ .* retrying' } }, emit: { type: error, message: $.line } }
        - { when: { line: { $match: "] connection .* retry" } }, emit: { type: error, message: $.line, kind: network } }
        - when: { line: { $match: '^\[log_' } }
        - when: { line: { $match: "^Warning: MCP server.s. failed to start" } }
          emit: { type: notice, message: { $capture: [$.line, '^Warning: (.*?\.) Continuing'] } }
      sideFile: &telemetry
        unless: *ownTelemetry
        path: "{dir}/telemetry.json"
        format: json
        sessionRef: $.attributes.session\.id
        until: { name: qwen-code.interaction }
        rules:
          - when: { name: qwen-code.llm_request, attributes.llm_request\.context: interaction }
            emit:
              type: finish
              reason: { $lookup: [$.attributes.finish_reason, { length: output-limit, content_filter: content-filter },
                unknown] }
      rules:
        - when: { type: system, subtype: retry, data.preserveText: false }
          emit: { type: finish, reason: discarded }
        - { use: stream-json, except: [text, finish] }
        - { use: stream-json.text-delta, unless: { event.delta.text: { $match: '^\[API Error: ' } } }
        # The result's own usage covers earlier runs too.
        - use: stream-json.usage
          when: { type: assistant, message.usage.total_tokens: $any }
          emit: { type: usage, inputTokens: $.message.usage.input_tokens }
  acp:
    <<: *cli
    note: A call that a deny rule stops is reported without its arguments. A reply has 32,000 tokens at most, and
      fails as `output-limit` past that. On `cli` Qwen goes on with it.
    args: [--acp]
    # Without a cap of its own Qwen starts a cut reply anew, and ACP does not mark where the draft ends.
    env: { <<: *env, QWEN_CODE_MAX_OUTPUT_TOKENS: "32000" }
    defuse: { start: [/] }
    options:
      <<: *options
      resume: {}
      images: {}
      onApproval: { vars: { on: [run_shell_command, write_file, edit, notebook_edit, web_fetch] } }
    # Opening a conversation lists the whole folder, so none is opened ahead.
    warm:
      process: ["{home}/settings.json", "{home}/.env", "{home}/extensions", .qwen/settings.json, .qwen/.env, .env]
    plugin:
      usage: false
      tool: { name: $._meta.toolName, parentId: $._meta.parentToolCallId }
      ignore: { params.update: { sessionUpdate: { $match: _chunk$ }, _meta.parentToolCallId: $any } }
      questions: { _meta.toolName: ask_user_question }
    stream:
      stderr: *retries
      sideFile:
        - *telemetry
        # ACP does not mark a draft that Qwen threw away. What it stored is the reply that it kept.
        - path: "{home}/projects/*/chats/{sessionRef}.jsonl"
          rules:
            - when: { type: assistant }
              each: $.message.parts
              where: { thought: [false, null] }
              emit: { type: answer, text: $item.text }
      rules:
        - when: { params.update._meta.usage: $any }
          emit: { type: usage, from: $.params.update._meta.usage, shape: acp }
models:
  args: [--acp, --safe-mode, --chat-recording=false]
  send:
    - { jsonrpc: "2.0", id: 1, method: initialize, params: { protocolVersion: 1 } }
    - { jsonrpc: "2.0", id: 2, method: session/new, params: { cwd: "{cwd}", mcpServers: [] } }
  rules:
    - each: $.result.models.availableModels
      emit: { type: model, id: { $capture: [$item.modelId, '([^|]+?)\([\w-]+\)$'] }, name: $item.name }
    - { when: { id: 2, result: $any }, end: completed }
    - { when: { error: $any }, emit: { type: error, message: $.error.message }, end: failed }
history:
  path: "{home}/projects/{project}/chats/{sessionRef}.jsonl"
  project: {}
  rules:
    - emit: { type: conversation, sessionRef: $.sessionId, cwd: $.cwd }
    - when: [{ type: user, provenance: [real_user, null] }, { type: tool_result }, &command { subtype: slash_command }]
      emit: &entry { type: entry, id: $.uuid, role: user, timestamp: $.timestamp }
    - { when: { type: assistant }, emit: { <<: *entry, role: assistant } }
    - when: { <<: *command, systemPayload.phase: invocation }
      emit:
        type: command
        name: { $capture: [$.systemPayload.rawCommand, '^(\S+)'] }
        text: { $capture: [$.systemPayload.rawCommand, '\s+([^]*)'] }
    - { each: $.message.parts, where: { thought: true }, emit: { type: reasoning, text: $item.text } }
    - { each: $.message.parts, where: { thought: [false, null] }, emit: { type: message, text: $item.text } }
    - each: $.message.parts.*.functionCall
      where: $any
      emit: { type: tool.call, id: $item.id, name: $item.name, input: $item.args }
    - each: $.message.parts
      where: { functionResponse: $any }
      emit:
        type: tool.result
        id: $item.functionResponse.id
        output: { $first: [$item.functionResponse.response.error, $item.functionResponse.response.output] }
        isError: { $lookup: [$.toolCallResult.status, { success: false }, true] }
    - when: { type: assistant, usageMetadata: $any }
      emit:
        type: usage
        inputTokens: $.usageMetadata.promptTokenCount
        cachedInputTokens: $.usageMetadata.cachedContentTokenCount
        outputTokens: $.usageMetadata.candidatesTokenCount
verify:
  folder: 'currently working in the directory: (.+)'
  read: { name: read_file, input: { file_path: "{path}" } }
  write: { name: write_file, input: { file_path: "{path}", content: "{text}" } }
  search: { name: grep_search, input: { pattern: "{text}", path: "{path}" } }
  shell: { name: run_shell_command, input: { command: "{command}" } }
  blindSpots:
    out-of-credit: While Qwen retries a 429 it tells only the status, so an empty balance that comes as one fails as
      `rate-limit`. A fallback follows either.
