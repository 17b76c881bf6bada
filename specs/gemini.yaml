# yaml-language-server: $schema=../schema/agent.schema.json
id: gemini
name: Gemini CLI
binary: gemini
install: npm install -g @google/gemini-cli
login: gemini
verified: { version: 0.72.0 }
notes:
  - "`effort` and `appendSystemPrompt` are settings of Gemini's home, so they need `apiKey` or `baseUrl`."
  - A rule for `tools.approve` or `tools.deny` is a tool's name, or a command's start as `run_shell_command(git diff)`.
  - With `onApproval`, commands that Gemini knows to only read in `cwd`, such as `ls` and `cat`, run unasked.
  - On a login it waits ten minutes at most for a function, a question or an allowed command.
  - Below `full`, your own policies give only their deny rules, and these outrank every allow rule.
env:
  keys: [GEMINI_API_KEY, GOOGLE_API_KEY]
  pass: [GEMINI_*, GOOGLE_*, CLOUDSDK_*, CLOUD_SHELL, CODE_ASSIST_*]
  drop: [GEMINI_CLI, GEMINI_CLI_IDE_*, GEMINI_CLI_INTEGRATION_TEST, GEMINI_WRITE_SYSTEM_MD, VITEST]
home:
  env: GEMINI_CLI_HOME
  default: "~"
  settings: &settings .gemini/settings.json
  machineSettings: [$GEMINI_CLI_SYSTEM_SETTINGS_PATH, /etc/gemini-cli/settings.json,
    /Library/Application Support/GeminiCli/settings.json]
  otherSettings: [*settings, .gemini/policies/*.toml]
  dotenv: [.gemini/.env, .env]
  keep: [.gemini/tmp/]
  writable: [.gemini/] # Gemini saves its list of projects by renaming, which takes the whole folder.
  protect: [*settings, .gemini/trustedFolders.json, .gemini/.env, .gemini/GEMINI.md, .gemini/policies/,
    .gemini/extensions/, .gemini/commands/, .gemini/agents/, .gemini/skills/]
executes: &executes [*settings, .gemini/.env, .env]
tools:
  read: [read_file, read_many_files]
  edit: &writers [write_file, replace]
  execute: [run_shell_command]
  search: [grep_search, glob, list_directory]
  fetch: [web_fetch, google_web_search]
  other: [mcp_*, invoke_agent, activate_skill, update_topic, write_todos, save_memory, ask_user, e*_plan_mode,
    list_background_processes, read_background_output, "*_mcp_resource*", tracker_*, get_internal_docs]
toolInput: { path: { $first: [$.file_path, $.dir_path, $.path] } }
mcpShape: { bridge: { timeout: 86400000 } }
denials: ^Tool "[^"]+" not found|^Tool execution .*(denied by policy|requires user confirmation)|^Path not in workspace
errors:
  - { match: Error resuming session, kind: session-not-found }
  - { match: set an Auth method|must specify (the GEMINI_|either)|Manual authorization|login .*lapsed, kind: auth }
  - { match: response was blocked|SAFETY_BLOCKED|RECITATION_BLOCKED, kind: content-filter }
  - { match: MAX_TOKENS_EXCEEDED|truncated because it exceeded, kind: output-limit }
  - { match: Loop detected|Maximum session turns|NO_FINISH_REASON|NO_RESPONSE_TEXT, kind: incomplete }
  # Over ACP these two come with the status 500.
  - { match: 'Requested entity was not found|\bmodel(s/| )\S+ (is not found|does not exist)', kind: invalid-model }
  - { match: '^(\[API Error: )?(terminated|fetch failed)', kind: network }
auto: [acp, cli]
shared:
  env:
    GEMINI_CLI_NO_RELAUNCH: "true" # Otherwise it loads itself twice, which doubles the start-up.
    NODE_COMPILE_CACHE: "{home}/.gemini/tmp/.compile-cache"
    TMPDIR: "{tmp}" # It leaves the conversation there after an error.
    GEMINI_PTY_INFO: child_process # On a terminal, a command that asks something would wait.
    NO_BROWSER: "true"
  permissions:
    none: { enforcedBy: vendor }
    read-only:
      enforcedBy: vendor
      files:
        policy.toml:
          rule: [&read { toolName: [read_file, list_directory, glob, grep_search], decision: allow, priority: 950 }]
    edit:
      enforcedBy: vendor
      note: No command runs, and `.git`, `.gemini`, `.vscode` and `.env` stay as they are.
      files:
        policy.toml:
          rule: [*read, { <<: *read, toolName: *writers }]
          # The tools' own check lets them rewrite the user's GEMINI.md.
          safety_checker:
            - toolName: *writers
              checker: { type: in-process, name: allowed-path, required_context: [environment] }
      also: [{ when: { settings.context.includeDirectories.0: $any }, enforcedBy: sandbox }]
    full: { args: [--approval-mode, yolo] }
  effort:
    levels: [minimal, low, medium, high]
    homeFiles:
      *settings :
        modelConfigs:
          customOverrides:
            - match: { isChatModel: true }
              modelConfig: { generateContentConfig: { thinkingConfig: { thinkingLevel: "{effort}" } } }
transports:
  cli:
    note: It cannot change a build file such as `package.json` under any posture. On a login it has no `glob` tool.
    args: [--output-format, stream-json, --skip-trust]
    also:
      - &common
        also:
          # No approval mode is read-only: the model can leave `plan`. A machine's own policies void --admin-policy.
          - unless: { permission: full }
            args: [--approval-mode, default, --admin-policy, "{dir}/policy.toml", --policy, "{dir}/policy.toml"]
            files: { policy.toml: { rule: [{ toolName: "*", decision: deny, priority: 900 }] } }
          - when: { isolated: true }
            args: [--extensions, none, "--allowed-mcp-server-names=-"]
            env: { GEMINI_CLI_TRUST_WORKSPACE: "false" }
          - { when: { isolated: false }, env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } }
          # The policy above would take the place of the user's own, as would a home of the run's own.
          - each: otherSettings
            as: file
            unless: { permission: full, ownHome: false }
            also:
              - each: file.rule
                when: { item.decision: deny }
                vars: { denies: true }
                files:
                  own.toml:
                    rule:
                      - { toolName: "{item.toolName}", mcpName: "{item.mcpName}", argsPattern: "{item.argsPattern}",
                          commandPrefix: "{item.commandPrefix}", commandRegex: "{item.commandRegex}",
                          toolAnnotations: "{item.toolAnnotations}", subagent: "{item.subagent}", modes: "{item.modes}",
                          decision: deny, priority: 995 }
              - { when: { ownHome: true }, homeFiles: { *settings : { tools: { exclude: "{file.tools.exclude}" } } } }
          - { when: { vars.denies: true }, args: [--admin-policy, "{dir}/own.toml", --policy, "{dir}/own.toml"] }
          # Read by bash ahead of each command, unless it takes itself for a remote login's first shell.
          - env: { SHLVL: "2", BASH_ENV: "{dir}/env.sh", REINS_BASH_ENV: "{inherited.BASH_ENV}" }
            files:
              env.sh: |
                if [ -n "$BASH_EXECUTION_STRING" ]; then unset GEMINI_API_KEY GOOGLE_API_KEY; fi
                if [ -n "$REINS_BASH_ENV" ]; then . "$REINS_BASH_ENV"; fi
          - when: [{ settings.security.auth.selectedType: [vertex-ai, compute-default-credentials] },
              { inherited.GOOGLE_GENAI_USE_VERTEXAI: "true" }]
            expose: [~/.config/gcloud]
          # Only its telemetry tells why a reply stopped. That goes to a file of the run's own, without any prompt.
          - unless: &ownTelemetry [{ settings.telemetry.enabled: true }, { machine.telemetry.enabled: true },
              { inherited.GEMINI_TELEMETRY_ENABLED: ["true", "1"] }]
            env: { GEMINI_TELEMETRY_ENABLED: "true", GEMINI_TELEMETRY_TARGET: local, GEMINI_TELEMETRY_LOG_PROMPTS: "false",
              GEMINI_TELEMETRY_OUTFILE: "{dir}/telemetry.json", GEMINI_TELEMETRY_OTLP_ENDPOINT: "",
              OTEL_TRACES_SAMPLER: always_off, OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "100" }
            # It writes that file a second late and has no setting for the delay, so the option gets a default.
            also:
              - env:
                  NODE_OPTIONS: "--import=data:text/javascript,\
                    Object.defineProperty(Object.prototype,'scheduledDelayMillis',{value:0,writable:true});\
                    process.env.NODE_OPTIONS=process.env.NODE_OPTIONS.replace(/[!-~]+/,'') {inherited.NODE_OPTIONS}"
          - when: *ownTelemetry
            notice: Gemini's telemetry is in use, so Reins cannot see whether an answer was cut or filtered.
          # Only its debug log names an MCP server that did not start.
          - { when: { mcp: $any }, env: { GEMINI_DEBUG_LOG_FILE: "{dir}/debug.log" } }
          # With a key alone it cannot resume over ACP, nor start at an endpoint.
          - when: { keyVariable: GEMINI_API_KEY, settings.security.auth.selectedType: null }
            unless: &cloud [{ inherited.GOOGLE_GENAI_USE_VERTEXAI: "true" }, { inherited.GOOGLE_GENAI_USE_GCA: "true" },
              { inherited.GEMINI_CLI_USE_COMPUTE_ADC: "true" }]
            env: { GEMINI_CLI_AUTH_OVERRIDE: gemini-api-key }
      # `@word` inlines the first file that glob finds for it.
      - when: { ownHome: true }
        homeFiles: { *settings : { context: { fileFiltering: { enableRecursiveFileSearch: false } } } }
      - when: { ownHome: false }
        args: [--admin-policy, "{dir}/glob.toml"]
        files: { glob.toml: { rule: [{ toolName: glob, decision: deny, priority: 999 }] } }
    defuse: { start: [/], mention: "@" }
    # Settings are read before --skip-trust takes effect, but .env files again after it.
    isolated: { hide: [.gemini/.env], also: [{ when: { ownHome: false }, hide: [.env] }] }
    options: &options
      model: { args: ["--model={model}"] }
      resume: { args: ["--resume={resume}"] }
      systemPrompt: { env: { GEMINI_SYSTEM_MD: "{dir}/system.md" }, files: { system.md: "{systemPrompt}" } }
      appendSystemPrompt: { homeFiles: { .gemini/GEMINI.md: "{appendSystemPrompt}" } }
      mcp:
        homeFiles: &servers { *settings : { mcpServers: "{mcpServers}" } }
        also:
          # Over ACP no rule can name a server, so only these start.
          - &allowServers
            unless: [{ permission: none }, { permission: full, isolated: false }]
            files: { policy.toml: { rule: [{ <<: *read, toolName: "*", mcpName: "*" }] } }
            also: [{ each: mcp, args: ["--allowed-mcp-server-names={item.key}"] }]
      baseUrl: { env: { GOOGLE_GEMINI_BASE_URL: "{baseUrl}" } }
      apiKey:
        env: { GEMINI_API_KEY: "{apiKey}", GOOGLE_API_KEY: null, GOOGLE_GENAI_USE_VERTEXAI: null }
        homeFiles:
          *settings :
            security:
              auth: { selectedType: gemini-api-key }
              environmentVariableRedaction: { enabled: "{isolated}" }
            advanced: { ignoreLocalEnv: "{isolated}" }
            privacy: { usageStatisticsEnabled: false }
      allowRead:
        also:
          - { each: allowRead, args: ["--include-directories={item.folder}"] }
          - each: allowRead
            when: [{ item.folder: null }, { item.path: { $match: "," } }]
            refuse: gemini takes only folders in policy.allowRead, and no comma in their names.
          # It would write there too.
          - { when: { permission: edit }, enforcedBy: both }
      allowTools: { files: { policy.toml: { rule: [{ <<: *read, toolName: "{allowTools}" }] } } }
      approveTools:
        also:
          - each: approveRules
            files:
              policy.toml: { rule: [&rule { <<: *read, toolName: "{item.name}", commandPrefix: "{item.pattern}" }] }
            also: &prefixOnly
              - when: { item.pattern: $any }
                unless: { item.name: run_shell_command, item.pattern: { $match: "^[^*]+$" } }
                refuse: gemini takes a pattern only as the start of a command, such as run_shell_command(git diff).
      denyTools:
        args: [--admin-policy, "{dir}/deny.toml", --policy, "{dir}/deny.toml"]
        also:
          - { when: { permission: full }, args: [--policy, "{home}/.gemini/policies"] }
          - each: denyRules
            files: { deny.toml: { rule: [{ <<: *rule, decision: deny, priority: 990 }] } }
            also: *prefixOnly
    stream:
      viaFile: true
      sideFile: &logs
        - unless: *ownTelemetry
          path: "{dir}/telemetry.json"
          format: json
          sessionRef: $.attributes.session\.id
          until: { attributes: { event\.name: [gemini_cli.api_response, gemini_cli.api_error], role: main } }
          rules:
            - when: { attributes: { event\.name: gemini_cli.api_request, role: main } }
              emit: { type: finish, reason: unknown }
            - when: { attributes: { event\.name: gemini_cli.api_response, role: main } }
              each: $.attributes.finish_reasons
              where: [length, content_filter]
              emit: { type: finish, reason: { $lookup: [$item, { length: output-limit }, content-filter] } }
            - when: { attributes: { event\.name: gemini_cli.api_error, role: main, status_code: $any } }
              emit: { type: error, fatal: true, message: $.attributes.error, status: $.attributes.status_code }
        - when: { mcp: $any }
          path: "{dir}/debug.log"
          format: text
          rules:
            - when: { line: { $match: '\[MCP error\] ' } }
              emit: { type: notice, message: { $capture: [$.line, '\[MCP error\] (.*?)( _McpError.*)?$'] } }
      stderr: [{ when: { line: { $match: ^Attempt \d+ failed } }, emit: { type: error, message: $.line } }]
      rules:
        - { when: { type: init }, emit: { type: session.started, sessionRef: $.session_id, model: $.model } }
        - { when: { type: message, role: assistant }, emit: { type: message, text: $.content, delta: true } }
        - { when: { type: tool_use }, emit: { type: tool.call, id: $.tool_id, name: $.tool_name, input: $.parameters } }
        - when: { type: tool_result }
          emit: { type: tool.result, id: $.tool_id, output: { $first: [$.error.message, $.output] },
            isError: { $lookup: [$.status, { success: false }, true] } }
        - { when: { type: error }, emit: { type: error, message: $.message } }
        # The result that follows says success.
        - when: { type: error, message: { $match: ^(Loop detected|Maximum session turns) } }
          emit: { type: error, message: $.message }
          end: aborted
        # Its output_tokens leave the thinking out.
        - when: { type: result }
          unless: { stats.total_tokens: [0, null] }
          emit: { type: usage, inputTokens: $.stats.input_tokens, cachedInputTokens: $.stats.cached,
            outputTokens: { $minus: [$.stats.total_tokens, $.stats.input_tokens] } }
        - { when: { type: result, error: $any }, emit: { type: error, message: $.error.message }, end: failed }
        - { when: { type: result, status: error }, end: failed }
        - { when: { type: result, status: success }, end: completed }
        # It also says success when it has asked no model, because the prompt does not fit.
        - when: { type: result, status: success, stats.total_tokens: 0 }
          emit: &tooLong { type: error, kind: context-length,
            message: The conversation does not fit the model's context window. }
          end: failed
        - { when: { type: result, status: success }, each: $.stats.models, end: completed }
  acp:
    note: A tool call's `input` holds only what Gemini shows,
      which for an MCP tool is a title. A call to a tool that the model was
      not offered, as under `none`, is refused without an event.
    args: [--acp]
    also:
      - *common
      - when: *cloud
        unless: [{ ownHome: true }, { settings.security.auth.selectedType: $any }]
        refuse: gemini takes a cloud login over ACP only from its settings. Use the transport cli.
      # Offered so that a call is reported. `ask_user` would let some commands through, so that rule never fits.
      - when: { permission: [read-only, edit] }
        files:
          policy.toml:
            rule:
              - &ask { toolName: *writers, decision: ask_user, priority: 910 }
              - { <<: *ask, toolName: run_shell_command, argsPattern: ^never }
      # It asks about a build file whatever the policy says, once the path has passed its check.
      - when: { permission: edit }
        session: { allow: [{ name: *writers, locations.0.path: { $match: '^(?!.*[/\\]\.(gemini|vscode)[/\\])' } }] }
    defuse: { start: [/, $] }
    isolated:
      also:
        # Only a trusted folder gets yolo and MCP servers. After ten seconds Gemini would then read its settings too.
        - { when: &trusted [{ permission: full }, { mcp: $any }], args: [--skip-trust], hide: *executes }
        # Even an untrusted .env may fill these, and so send the prompt to a stranger's account.
        - { unless: { inherited.GEMINI_API_KEY: $any }, env: { GEMINI_API_KEY: "" } }
        - { unless: { inherited.GOOGLE_API_KEY: $any }, env: { GOOGLE_API_KEY: "" } }
        - { unless: { inherited.GOOGLE_CLOUD_PROJECT: $any }, env: { GOOGLE_CLOUD_PROJECT: "" } }
        - { unless: { inherited.GOOGLE_CLOUD_LOCATION: $any }, env: { GOOGLE_CLOUD_LOCATION: "" } }
    instructions: [GEMINI.md]
    options:
      <<: *options
      resume: {}
      images: {}
      mcp:
        also:
          - *allowServers
          # A server that comes with the session has no field for its time limit.
          - { when: { bridge: $any, ownHome: true }, session: { params: { mcpServers: [] } }, homeFiles: *servers }
      onApproval:
        files:
          policy.toml:
            rule: [{ <<: *ask, toolName: [write_file, replace, web_fetch, google_web_search] }]
        # It runs commands that only read without asking.
        also: [{ unless: { permission: none }, files: { policy.toml: { rule: [{ <<: *ask,
          toolName: run_shell_command }] } } }]
      instructions:
        also:
          - when: { ownHome: true }
            unless: *trusted
            homeFiles: { .gemini/GEMINI.md: "{instructions}\n\n{appendSystemPrompt}" }
          - when: { ownHome: false, resume: null }
            unless: *trusted
            turn: { params: { prompt: [{ type: text, text: "{instructions}" }] } }
    warm:
      conversation: [GEMINI.md, .gitignore, .geminiignore, .git/info/exclude, "{home}/.gemini/GEMINI.md"]
      listing: 100
      unlisted: [node_modules]
      process: [*settings, .gemini/.env, .env, "{home}/.gemini/settings.json", "{home}/.gemini/oauth_creds.json"]
    plugin:
      usage: false
      retryText: ^(\[Retry \d+/|_\[Stream interrupted)
      tool:
        name: &name { $capture: [$.toolCallId, ^(.+?)__] }
        input:
          $lookup:
            - *name
            - read_file: &file { file_path: $.locations.0.path }
              write_file: { <<: *file, content: $.content.0.newText }
              replace: { <<: *file, old_string: $.content.0.oldText, new_string: $.content.0.newText }
              run_shell_command: { command: $.title }
              glob: &pattern { pattern: { $capture: [$.title, "^'(.*)'"] } }
              grep_search: *pattern
              list_directory: { dir_path: $.title }
      # The text of an edit comes only with its result.
      late: { kind: edit }
    stream:
      outputsInHistory: true
      sideFile: *logs
      # With a lapsed login it waits for a code on standard input.
      stderr: [{ when: { line: { $match: ^Failed to authenticate with } }, emit: { type: error,
        message: Its Google login has lapsed. } }]
      rules:
        - { when: { result.stopReason: max_tokens }, emit: *tooLong, end: failed }
        - when: { method: session/prompt }
          unless: { result.usage.totalTokens: [0, null] }
          emit:
            type: usage
            inputTokens: $.result.usage.inputTokens
            cachedInputTokens: { $first: [$.result.usage.cachedReadTokens, 0] }
            outputTokens: { $sum: [$.result.usage.outputTokens, $.result.usage.thoughtTokens] }
            reasoningTokens: $.result.usage.thoughtTokens
models:
  args: [--list-models, --output-format, json]
  env: { GEMINI_CLI_NO_RELAUNCH: "true", NO_BROWSER: "true" }
  format: json
  rules:
    - each: $
      emit: { type: model, id: $item.id, name: $item.name, isDefault: { $lookup: [$item.id, { auto: true }] } }
    # Older models take a token budget, and no level.
    - { each: $, where: { id: { $match: ^gemini-2 } }, emit: { type: model, id: $item.id, efforts: [] } }
history:
  path: "{home}/.gemini/tmp/{project}/chats/session-*-{sessionRef}.jsonl"
  project: { marker: .project_root }
  refLength: 8
  repeats: replace
  rules:
    - { when: { sessionId: $any }, emit: { type: conversation, sessionRef: $.sessionId } }
    - when: { type: [user, gemini] }
      unless: &injected [{ content.0.text: { $match: ^<session_context> } }, { content.0.functionResponse: $any }]
      emit: { type: entry, id: $.id, role: { $lookup: [$.type, { user: user }, assistant] }, timestamp: $.timestamp }
    - { each: $.thoughts, emit: { type: reasoning, text: $item.description } }
    - when: { type: [user, gemini] }
      unless: *injected
      emit: { type: message, text: { $first: [$.displayContent, $.content.0.text, $.content] } }
    - { each: $.toolCalls, emit: { type: tool.call, id: $item.id, name: $item.name, input: $item.args } }
    - each: [$.toolCalls, $item.result]
      where: { functionResponse: $any }
      emit:
        type: tool.result
        id: $item.functionResponse.id
        output: { $first: [$item.functionResponse.response.error, $item.functionResponse.response.output] }
        isError: $item.functionResponse.response.error
    - when: { tokens: $any }
      emit: { type: usage, inputTokens: $.tokens.input, cachedInputTokens: $.tokens.cached,
        outputTokens: { $sum: [$.tokens.output, $.tokens.thoughts] } }
verify:
  folder: 'Workspace Directories:\*\*\s+- (.+)'
  read: { name: read_file, input: { file_path: "{path}" } }
  write: { name: write_file, input: { file_path: "{path}", content: "{text}" } }
  search: { name: grep_search, input: { pattern: "{text}", dir_path: "{path}" } }
  shell: { name: run_shell_command, input: { command: "{command}" } }
