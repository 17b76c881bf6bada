# yaml-language-server: $schema=../schema/agent.schema.json
id: kilo
name: Kilo Code
binary: kilo
install: npm install -g @kilocode/cli
login: kilo auth login
verified: { version: 7.7.7 }
notes:
  - It needs `model`, as `provider/model`, since it would otherwise send your code to a free hosted model. With `baseUrl`,
    which must speak Chat Completions, it is the endpoint's own name.
  - Kilo imports a checkout's plugins whatever it is told, so the OS sandbox hides its folders and settings there.
  - Under `full`, as when you start it yourself, Kilo adds a rule for `bash` to a config of yours that has none.
  - Reins sets `KILO_CONFIG_CONTENT`, so keep your own settings in a file.
env:
  keys: [KILO_API_KEY]
  pass: [KILO_*, ANTHROPIC_*, OPENAI_*, OPENROUTER_*, GEMINI_*, GOOGLE_*, AWS_*, AZURE_*, XAI_*, MISTRAL_*, DEEPSEEK_*]
  drop: [KILO, KILO_PID, KILO_PERMISSION, KILO_AUTO_SHARE, KILO_CONFIG_CONTENT]
home:
  default: "~"
  writable: [~/.local/share/kilo/, ~/.local/state/kilo/, ~/.local/state/kilo-sandbox-policy/, ~/.cache/kilo/]
  # Processes that migrate a new database together crash.
  setup: { creates: ~/.local/share/kilo/kilo.db, args: [db, select 1, --pure] }
  layered: [~/.config/kilo/]
executes: &executes [.kilo, .kilocode, .opencode, kilo.json, kilo.jsonc, opencode.json, opencode.jsonc]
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
errors: [{ match: Session not found, kind: session-not-found }, { match: Cannot connect to API, kind: network }]
transports:
  acp:
    preset: acp
    args: [acp, --hostname, 127.0.0.1]
    env:
      KILO_DISABLE_AUTOUPDATE: "1"
      KILO_TELEMETRY_LEVEL: "off"
      npm_config_fetch_retries: "0"
      # It also listens on a port, where any local program could give it orders, and no proxy can reach it.
      KILO_SERVER_PASSWORD: "{nonce}"
      NO_PROXY: &direct "127.0.0.1,{inherited.NO_PROXY},{inherited.no_proxy}"
      no_proxy: *direct
      KILO_CONFIG: "{dir}/kilo.json"
      KILO_CONFIG_CONTENT:
        share: disabled
        snapshot: false
        default_agent: reins
        agent: { reins: { mode: primary, permission: "{vars.may}" }, title: { disable: true } }
        permission: "{vars.may}"
        experimental: { continue_loop_on_deny: true }
        plugin: ["{dir}/events.js", "{dir}/stay.js"]
    # It is a fork of OpenCode, and takes the same plugins.
    files: { kilo.json: {}, stay.js: { $file: opencode/stay.js }, events.js: { $file: opencode/events.js } }
    vars: { may: { "*": deny } }
    needs: [model]
    turn: { mode: reins, effort: default }
    defuse: { start: [/] }
    isolated: { env: { KILO_DISABLE_PROJECT_CONFIG: "1", KILO_CONFIG_CONTENT: { formatter: false, lsp: false } },
      hide: *executes }
    instructions: [AGENTS.md, CLAUDE.md]
    permissions:
      none: { enforcedBy: both }
      read-only: { enforcedBy: both, vars: { may: &read { read: allow, grep: allow, glob: allow } } }
      edit: { vars: { may: { <<: *read, edit: allow } } }
      full: { vars: { may: { "*": allow, <<: *read, edit: allow, bash: allow, webfetch: allow,
        external_directory: allow } } }
    options:
      model: { vars: { model: "{model}" }, turn: { model: "{vars.model}" } }
      fork: {}
      systemPrompt: { env: { KILO_CONFIG_CONTENT: { agent: { reins: { prompt: "{systemPrompt}" } } } } }
      appendSystemPrompt: { env: { KILO_CONFIG_CONTENT: { instructions: ["{dir}/append.md"] } },
        files: { append.md: "{appendSystemPrompt}" } }
      mcp:
        session: { params: { mcpServers: [] } }
        env: { REINS_TELL_MCP: "1" }
        files: { kilo.json: { mcp: "{mcpServers}" } }
        also: [{ each: mcp, vars: { may: { "{item.key}_*": allow } } }]
      baseUrl:
        vars: { model: "reins/{model}", variants: {} }
        env: { KILO_DISABLE_MODELS_FETCH: "1", KILO_MODELS_PATH: "{dir}/models.json",
          KILO_CONFIG_CONTENT: { enabled_providers: [reins] } }
        files:
          models.json: {}
          kilo.json:
            provider:
              reins:
                npm: "@ai-sdk/openai-compatible"
                options: { baseURL: "{apiUrl}", apiKey: "{apiKey}" }
                models: { "{model}": { modalities: { input: [text, image], output: [text] }, variants: "{vars.variants}" } }
      apiKey: { also: [{ when: { baseUrl: null }, env: { KILO_API_KEY: "{apiKey}" } }] }
      allowRead: { also: [{ each: allowRead, vars: { may: { external_directory: { "{item.path}/*": allow } } } }] }
      onApproval: { vars: { may: { edit: &ask { "*": ask }, bash: *ask, webfetch: ask, external_directory: *ask } } }
    effort:
      levels: [none, minimal, low, medium, high, xhigh, max]
      turn: { effort: "{effort}" }
      vars: { variants: { "{effort}": { reasoningEffort: "{effort}" } } }
    warm: { process: [kilo.json, kilo.jsonc, .kilo, .kilocode, .git/HEAD, ~/.local/share/kilo/auth.json,
      ~/.config/kilo/kilo.json, ~/.config/kilo/kilo.jsonc] }
    plugin:
      # The protocol's own figure is that of the last request alone.
      usage: false
      unknownSession: { data.service: session }
      ignore: { params.update: { sessionUpdate: tool_call, title: bash, status: pending } }
      tool: { name: { $lookup: [$.kind, { execute: bash }] }, output: $.rawOutput.output }
    stream:
      rules: [use: opencode-events]
verify:
  folder: '<env>\s+Working directory: (.+)'
  read: { name: read, input: { filePath: "{path}" } }
  write: { name: write, input: { filePath: "{path}", content: "{text}" } }
  search: { name: grep, input: { pattern: "{text}", path: "{path}" } }
  shell: { name: bash, input: { command: "{command}", description: run } }
