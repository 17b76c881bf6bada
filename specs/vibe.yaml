# yaml-language-server: $schema=../schema/agent.schema.json
id: vibe
name: Mistral Vibe
binary: vibe
install: uv tool install mistral-vibe
login: vibe --setup
verified: { documented: "its README and source (2.26.1)" }
notes:
  - It needs 2.26.1 or newer. The spec has not been compared with 3.x, so run `reins verify vibe` there.
    `model` is an alias from `[[models]]` in its config, or any id at a `baseUrl`.
  - On `cli`, a resumed conversation keeps its first model.
  - Effort and MCP servers go over `acp`. Its default model takes only `none` and `high`.
env: { keys: [MISTRAL_API_KEY], pass: [VIBE_*] }
home: { env: VIBE_HOME, default: ~/.vibe, writable: [logs/] }
executes: &executes [.vibe/hooks.toml, .vibe/config.toml, .vibe/tools, .vibe/agents]
tools:
  read: [read_file]
  edit: [write_file, edit, search_replace]
  execute: [bash]
  search: [grep]
  fetch: [web_fetch, web_search]
errors:
  - { match: Missing \w+_API_KEY, kind: auth }
  - { match: session .*not found, kind: session-not-found }
auto: [cli]
shared:
  defuse: { start: [/], mention: "@" }
  # An untrusted folder loads nothing, but the user may have trusted this one before.
  isolated: { hide: *executes }
  instructions: [AGENTS.md]
transports:
  cli:
    args: [--output, streaming, --output-dir, "{dir}/out"]
    env: { VIBE_CLI: python } # `rust` is another client
    also: [{ when: { isolated: false }, args: [--trust] }]
    prompt: { args: [--prompt-file, "{dir}/prompt.txt"], files: { prompt.txt: "{prompt}" } }
    # The default agent accepts edits, so each posture names one. A comma list would be one unknown tool.
    permissions:
      none: { enforcedBy: sandbox, args: [--agent, plan, --disabled-tools, "*"] }
      read-only: { enforcedBy: sandbox, args: [--agent, plan, --enabled-tools, read_file, --enabled-tools, grep] }
      edit: { enforcedBy: sandbox, args: [--agent, accept-edits], note: "Reading commands such as `git diff` run too." }
      full: { args: [--auto-approve] }
    options:
      model: { env: { VIBE_ACTIVE_MODEL: "{model}" } }
      resume: { args: [--resume, "{resume}"] }
      apiKey: &apiKey { env: { MISTRAL_API_KEY: "{apiKey}" } }
      baseUrl: &baseUrl
        needs: [model]
        env:
          VIBE_PROVIDERS: [{ name: reins, api_base: "{apiUrl}", api_key_env_var: MISTRAL_API_KEY }]
          VIBE_MODELS: [{ name: "{model}", alias: "{model}", provider: reins }]
          VIBE_ACTIVE_MODEL: "{model}"
      budgetUsd: { args: [--max-price, "{budgetUsd}"] }
    stream:
      rules:
        - when: { sessionId: $any }
          emit: { type: session.started, sessionRef: $.sessionId }
        - when: { type: reasoning }
          emit: { type: reasoning, text: $.text }
        - when: { type: message, role: assistant }
          unless: { outcome.type: discarded }
          emit: { type: message, text: $.content }
        # An effect is a call and its result in one.
        - when: { type: effect }
          emit: { type: tool.call, id: $.id, name: $.detail.toolName, input: $.detail.input }
        - when: { type: effect }
          emit:
            type: tool.result
            id: $.id
            output: { $first: [$.state.error.message, $.state.reason, $.state.outputText] }
            isError: { $lookup: [$.state.status, { completed: false }, true] }
            denied: { $lookup: [$.state.error.code, { tool_denied: true }] }
        - when: { type: notice }
          emit: { type: notice, message: $.message }
      # The stream has neither usage nor a last record.
      sideFile:
        path: "{dir}/out/export.json"
        format: json
        rules:
          - emit: { type: session.started, sessionRef: $.session_id }
          - emit:
              type: usage
              inputTokens: $.usage.input_tokens
              cachedInputTokens: $.usage.cached_input_tokens
              outputTokens: $.usage.output_tokens
              costUsd: $.cost_usd
          - when: { outcome: finished }
            end: completed
          - unless: { outcome: finished }
            emit:
              type: error
              message: { $first: [$.error.message, $.outcome] }
              kind:
                { $lookup: [$.outcome, { price_limit: budget-exceeded, turn_limit: incomplete, length: output-limit }] }
            end: failed
  acp:
    binary: vibe-acp
    binaryEnv: VIBE_ACP_BIN
    note: It was read from an older release (2.18), so `auto` leaves it out.
    permissions:
      read-only: { enforcedBy: sandbox, session: { mode: plan } }
      edit: { enforcedBy: sandbox, session: { mode: accept-edits } }
      full: { session: { mode: auto-approve } }
    options:
      { model: { turn: { model: "{model}" } }, resume: {}, mcp: {}, onApproval: {}, apiKey: *apiKey, baseUrl: *baseUrl }
    effort:
      none: { turn: { effort: "off" } }
      low: &level { turn: { effort: "{effort}" } }
      medium: *level
      high: *level
      max: *level
# Releases differ in what they call the path.
verify:
  read: { name: read_file, input: { path: "{path}", file_path: "{path}" } }
  write: { name: write_file, input: { path: "{path}", file_path: "{path}", content: "{text}" } }
  shell: { name: bash, input: { command: "{command}" } }
