# yaml-language-server: $schema=../schema/agent.schema.json
id: opencode
name: OpenCode
binary: opencode
install: npm install -g opencode-ai
login: opencode auth login
find: { places: [~/.opencode/bin] }
verified: { version: 1.19.5 }
notes:
  - A model is `provider/model`. With `baseUrl`, which must speak Chat Completions, it is the endpoint's own name.
  - OpenCode's free hosted models get a prompt only when `model`, or your own settings, name one.
  - OpenCode imports a checkout's plugins whatever it is told, so the OS sandbox hides `.opencode` and `opencode.json`.
  - It writes the project's id to `.git/opencode`, so every posture below `full` gets the OS sandbox.
  - A rule is a permission and a pattern, such as `bash(git diff*)`. `edit` covers every tool that writes.
  - It reports neither the calls nor the usage of a subagent.
  - Its `grep` and `glob` need `rg` on PATH, or the network to fetch it. Its first start fetches a package for plugins,
    and if that start is cut short the next one over ACP can wait a minute.
  - Reins sets `OPENCODE_CONFIG_CONTENT`, so keep your own settings in a file.
env:
  keys: [OPENCODE_API_KEY]
  pass: [OPENCODE_*, ANTHROPIC_*, OPENAI_*, OPENROUTER_*, GEMINI_*, GOOGLE_*, VERTEX_*, AWS_*, AZURE_*, XAI_*, GROQ_*,
    MISTRAL_*, DEEPSEEK_*, MOONSHOT_*]
  drop: [OPENCODE, OPENCODE_PID, OPENCODE_PERMISSION, OPENCODE_AUTO_SHARE, OPENCODE_CONFIG_CONTENT]
home:
  default: "~"
  writable: [~/.local/share/opencode/, ~/.local/state/opencode/, ~/.cache/opencode/]
  otherSettings: [~/.local/share/opencode/auth.json, ~/.config/opencode/opencode.json, ~/.config/opencode/opencode.jsonc,
    ~/.config/opencode/config.json]
  # Processes that migrate a new database together crash.
  setup: { creates: ~/.local/share/opencode/opencode.db, args: [db, select 1, --pure] }
  seed: { ~/.config/opencode/.gitignore: "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore" }
executes: &executes [.opencode, opencode.json, opencode.jsonc]
tools:
  read: [read]
  edit: [edit, write, apply_patch]
  execute: [bash]
  search: [grep, glob]
  fetch: [webfetch, websearch]
  other: [task, skill, todowrite, question, lsp, list, "*_*"]
toolInput: { path: { $first: [$.filePath, $.filepath, $.path] }, oldText: $.oldString, newText: $.newString }
mcpShape:
  stdio: { type: local, command: ["{server.command}", "{server.args}"], environment: "{server.env}" }
  http: { type: remote, url: "{server.url}", headers: "{server.headers}", oauth: false }
denials: unavailable tool|rule which prevents you|rejected permission
errors:
  - { match: Session not found, kind: session-not-found }
  # The server is its own, and its log names the cause.
  - { match: Unexpected server error, kind: unknown }
  - { match: Cannot connect to API, kind: network }
auto: [acp, cli]
transports:
  cli: &cli
    args: [run, --format, json, --thinking, --agent, reins, --print-logs, --log-level, ERROR]
    env:
      OPENCODE_DISABLE_AUTOUPDATE: "1"
      # It fetches a package for plugins once. Offline, the retries would stall every start.
      npm_config_fetch_retries: "0"
      OPENCODE_CONFIG_CONTENT:
        share: disabled
        snapshot: false
        default_agent: reins
        # Only an agent of our own outranks the user's rules. The general ones bind its subagents.
        agent: { reins: { mode: primary, permission: "{vars.may}" }, title: { disable: true } }
        permission: "{vars.may}"
        experimental: { continue_loop_on_deny: true }
        plugin: ["{dir}/events.js"]
    files: { stay.js: { $file: opencode/stay.js }, events.js: { $file: opencode/events.js } }
    also:
      # With no login it would send the prompt and the code to a free hosted service.
      - &hosted
        when: { baseUrl: null }
        also:
          - { each: otherSettings, when: [{ item.opencode: $any }, { item.model: &own { $match: ^opencode/ } }],
              vars: &chosen { hosted: true } }
          - { when: [{ model: *own }, { apiKey: $any }, { keyVariable: $any }], vars: *chosen }
          - { unless: { vars.hosted: true }, env: { OPENCODE_CONFIG_CONTENT: { disabled_providers: [opencode] } } }
          - { each: otherSettings, also: [{ each: item.disabled_providers, as: id,
              env: { OPENCODE_CONFIG_CONTENT: { disabled_providers: ["{id}"] } } }] }
          - { each: otherSettings, also: [{ each: item, when: [{ item.key: provider }, { item.value.type: $any }],
              vars: &login { login: true } }] }
          - { each: inherited, when: { item.key: { $match: _API_KEY$|_TOKEN$|_CREDENTIALS$|^AWS_|^OPENCODE_(CONFIG|AUTH)
              } }, vars: *login }
          - unless: [{ model: $any }, { vars.hosted: true }, { vars.login: true }]
            refuse: opencode has no login, and would send your code to a free hosted service. Run `opencode auth login`,
              or name an opencode/ model (--model) to agree to that.
          - { when: [{ model: { $match: ^amazon-bedrock/ } }, { inherited.AWS_PROFILE: $any }], expose: [~/.aws] }
          - { when: [{ model: { $match: ^google-vertex } }, { inherited.GOOGLE_CLOUD_PROJECT: $any }],
              expose: [~/.config/gcloud] }
    # The last rule that matches wins, so this one comes first.
    vars: { may: { "*": deny } }
    isolated:
      # Formatters and language servers come from the checkout's node_modules.
      env: { OPENCODE_DISABLE_PROJECT_CONFIG: "1", OPENCODE_CONFIG_CONTENT: { formatter: false, lsp: false } }
      hide: *executes
    instructions: [AGENTS.md, CLAUDE.md]
    permissions:
      none: { enforcedBy: both }
      read-only: { enforcedBy: both, vars: { may: &read { read: allow, grep: allow, glob: allow } } }
      edit:
        enforcedBy: sandbox
        note: OpenCode's own limit is the whole git worktree, and follows links out of it.
        vars: { may: { <<: *read, edit: allow } }
      # Named one by one to replace the user's own `ask` rules, on which a subagent would wait for ever.
      full:
        vars: { may: { "*": allow, <<: *read, edit: allow, bash: allow, webfetch: allow, external_directory: allow } }
    options: &options
      model: { vars: { model: "{model}" }, args: [--model, "{vars.model}"] }
      resume: { args: [--session, "{resume}"], env: &stay { OPENCODE_CONFIG_CONTENT: { plugin: ["{dir}/stay.js"] } } }
      fork: { args: [--session, "{resume}", --fork], env: *stay }
      persist: { env: { OPENCODE_DB: ":memory:" } }
      systemPrompt: { env: { OPENCODE_CONFIG_CONTENT: { agent: { reins: { prompt: "{systemPrompt}" } } } } }
      appendSystemPrompt:
        env: { OPENCODE_CONFIG_CONTENT: { instructions: ["{dir}/append.md"] } }
        files: { append.md: "{appendSystemPrompt}" }
      images: { also: [{ each: images, args: ["--file={item.path}"] }] }
      mcp:
        session: { params: { mcpServers: [] } }
        env: { OPENCODE_CONFIG: "{dir}/opencode.json", REINS_TELL_MCP: "1" }
        also:
          - { when: { inherited.OPENCODE_CONFIG: $any }, refuse: opencode takes mcp by OPENCODE_CONFIG. Unset yours. }
          - { each: mcp, vars: { may: { "{item.key}_*": allow } } }
        files: { opencode.json: { mcp: "{mcpServers}" } }
      baseUrl:
        vars: { model: "reins/{model}", variants: {} }
        env:
          OPENCODE_DISABLE_MODELS_FETCH: "1"
          # Loading the catalog of hosted models is half of its start-up.
          OPENCODE_MODELS_PATH: "{dir}/models.json"
          OPENCODE_CONFIG: "{dir}/opencode.json"
          OPENCODE_CONFIG_CONTENT:
            model: reins/{model}
            enabled_providers: [reins]
            provider:
              reins:
                npm: "@ai-sdk/openai-compatible"
                options: { baseURL: "{apiUrl}" }
                models:
                  "{model}": { modalities: { input: [text, image], output: [text] }, variants: "{vars.variants}" }
        # In a file, where the model's shell does not inherit it.
        files: { opencode.json: { provider: { reins: { options: { apiKey: "{apiKey}" } } } }, models.json: {} }
        needs: [model]
        also: [{ when: { effort: $any }, vars: { variants: { "{effort}": { reasoningEffort: "{effort}" } } } }]
      urlQuery: { files: { opencode.json: { provider: { reins: { options: { queryParams: "{urlQuery}" } } } } } }
      apiKey:
        also:
          - when: { baseUrl: null }
            also:
              - { when: { provider: null }, refuse: "With apiKey, OpenCode needs model as provider/model." }
              - when: { provider: [opencode, opencode-go] }
                env: { OPENCODE_API_KEY: "{apiKey}" }
              - env: { OPENCODE_CONFIG: "{dir}/opencode.json", OPENCODE_CONFIG_CONTENT: { enabled_providers: ["{provider}"] } }
                files: { opencode.json: { provider: { "{provider}": { options: { apiKey: "{apiKey}" } } } } }
      allowRead:
        also: [{ each: allowRead, vars: { may: { external_directory: { "{item.path}/*": allow } } } }]
      allowTools:
        also:
          - { each: allowTools, unless: &risky { item: [bash, edit] }, vars: { may: { "{item}": allow } } }
          - { each: allowTools, when: *risky, vars: { may: { "{item}": { "*": ask } } } }
      approveTools:
        also:
          - { each: approveRules, when: { item.pattern: null }, vars: { may: { "{item.name}": allow } } }
          - each: approveRules
            when: { item.pattern: $any }
            vars: { may: { "{item.name}": { "{item.pattern}": allow } } }
      denyTools:
        also:
          - { each: denyRules, when: { item.name: [write, apply_patch] }, refuse: "opencode calls {item.name} edit." }
          - { each: denyRules, when: { item.pattern: null }, vars: { may: { "{item.name}": deny } } }
          - each: denyRules
            when: { item.pattern: $any }
            vars: { may: { "{item.name}": { "{item.pattern}": deny } } }
    effort: { levels: [none, minimal, low, medium, high, xhigh, max], args: [--variant, "{effort}"] }
    stream:
      viaFile: true
      # Retries show only in the log.
      stderr:
        - when: { line: { $match: 'message="stream error"|ModelNotFoundError|Session not found' } }
          emit: &logged { type: error, message: { $capture: [$.line, 'error="((?:[^"\\]|\\.)*)"'] } }
      rules:
        - when: { type: step_start }
          emit: { type: session.started, sessionRef: $.sessionID }
        - when: { type: text, part.synthetic: [false, null] }
          emit: { type: message, id: $.part.messageID, text: $.part.text }
        - use: opencode-events.summary
        - use: opencode-events.dead-server
        - { use: opencode-events.restart, when: { type: step_start } }
        - { use: opencode-events.finish, when: { type: step_finish } }
        - { when: { type: reasoning }, emit: { type: reasoning, text: $.part.text } }
        - when: { type: tool_use }
          emit: { type: tool.call, id: $.part.callID, name: $.part.tool, input: $.part.state.input }
        - when: { type: tool_use }
          emit:
            type: tool.result
            id: $.part.callID
            output: { $first: [$.part.state.error, $.part.state.output] }
            isError: { $lookup: [$.part.state.status, { error: true }, false] }
        - { use: opencode-events.usage, when: { type: step_finish } }
        - { when: { type: step_finish, part.reason: stop }, end: completed }
        - { use: opencode-events.failure, when: { type: error }, end: failed }
  acp:
    <<: *cli
    note: Needs `model`. A run without one takes `cli`, which is not kept warm and has no `onApproval`.
    args: [acp, --hostname, 127.0.0.1, --print-logs, --log-level, ERROR]
    defuse: { start: [/] }
    # Left alone, it takes a model's lowest effort.
    turn: { mode: reins, effort: default }
    also:
      - *hosted
      # It also listens on a port, where any local program could give it orders.
      - env: { OPENCODE_SERVER_PASSWORD: "{nonce}" }
      # It talks to that port itself, which no proxy can reach.
      - env: { NO_PROXY: &direct "127.0.0.1,{inherited.NO_PROXY},{inherited.no_proxy}", no_proxy: *direct }
      - env: *stay
      # It would take one of its free hosted models in place of the user's usual one.
      - { unless: { model: $any }, refuse: opencode needs a model over acp. Pass model (--model). }
      - when: { onApproval: true }
        vars: { may: { edit: &ask { "*": ask }, bash: *ask, webfetch: ask, external_directory: *ask } }
    options:
      <<: *options
      model: { vars: { model: "{model}" }, turn: { model: "{vars.model}" } }
      resume: {}
      fork: {}
      images: {}
      onApproval: {}
    effort: { levels: [none, minimal, low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
    warm:
      process: [opencode.json, opencode.jsonc, .opencode/opencode.json, .opencode/opencode.jsonc, .opencode/agent,
        .opencode/agents, .opencode/skill, .opencode/skills, .opencode/tool, .opencode/tools, .opencode/plugin,
        .opencode/plugins, .claude/skills, .agents/skills, .git/HEAD, ~/.claude/skills, ~/.agents/skills,
        ~/.local/share/opencode/auth.json, ~/.config/opencode/opencode.json, ~/.config/opencode/opencode.jsonc,
        ~/.config/opencode/config.json, ~/.config/opencode/agent, ~/.config/opencode/agents, ~/.config/opencode/skill,
        ~/.config/opencode/skills, ~/.config/opencode/tool, ~/.config/opencode/tools, ~/.config/opencode/plugin,
        ~/.config/opencode/plugins]
    plugin:
      usage: false
      unknownSession: { data.service: session }
      # A command is announced with its folder for arguments, and renamed when the real ones come.
      ignore: { params.update: { sessionUpdate: tool_call, title: bash, status: pending } }
      tool: { name: { $lookup: [$.kind, { execute: bash }] }, output: $.rawOutput.output }
    stream:
      stderr: [{ when: { line: { $match: Session not found in this } }, emit: *logged }]
      rules: [use: opencode-events]
models:
  args: [models, --verbose]
  # It exits in the middle of fetching its plugin package, and the next start would wait a minute for the lock.
  env: { XDG_STATE_HOME: ., npm_config_offline: "true" }
  format: json
  rules:
    - emit: { type: model, id: &id { $text: [$.providerID, /, $.id] }, name: $.name, efforts: [] }
    - { each: $.variants, emit: { type: model, id: *id, efforts: $item.key } }
verify:
  folder: '<env>\s+Working directory: (.+)'
  read: { name: read, input: { filePath: "{path}" } }
  write: { name: write, input: { filePath: "{path}", content: "{text}" } }
  search: { name: grep, input: { pattern: "{text}", path: "{path}" } }
  shell: { name: bash, input: { command: "{command}", description: run } }
  notCheckable: { cli.streaming: "`opencode run` prints each message whole." }
