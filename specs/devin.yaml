# yaml-language-server: $schema=../schema/agent.schema.json
id: devin
name: Devin CLI
binary: devin
install: curl -fsSL https://cli.devin.ai/install.sh | bash
login: devin auth login
verified: { documented: "its command and permission reference (3000.x), and public adapters" }
notes:
  - Effort is part of a model's id, so it needs a `model`. `reins models devin` lists the levels of each.
  - On `cli` it prints plain text, so there are no tool events, and a resumed run reports no usage. `acp` has
    tool events, and no usage.
  - On `cli` a denied tool call ends the turn, and the run fails as `permission-denied`.
  - It has no dependable way to run without tools.
env:
  keys: [WINDSURF_API_KEY]
  pass: [DEVIN_*]
  drop: [DEVIN_PERMISSION_MODE] # it may outrank the flag
home:
  { default: "~", writable: [~/.local/share/devin/, ~/.cache/devin/], protect: [~/.local/share/devin/cli/_versions/] }
executes: &executes
  - .devin/hooks.v1.json
  - .devin/config.json
  - .devin/config.local.json
  - .devin/mcp_config.json
  - .devin/mcp_config.local.json
  - .claude/settings.json
  - .claude/settings.local.json
tools: { read: [read], edit: [edit, write], execute: [exec], search: [grep, glob] }
errors:
  - { match: &rejected rejected a tool call that requires confirmation, kind: permission-denied }
variants: { tails: [fast, priority, 1m], plainIsNone: true }
models:
  args: [models, list, --format, json]
  format: json
  rules:
    - each: [$.families, $item.variants]
      emit: { type: model, id: $item.model_uid }
auto: [cli]
shared:
  defuse: { start: [/] }
  isolated: { hide: *executes }
transports:
  cli:
    args: [--print, --respect-workspace-trust, "false", --export, "{dir}/export.json"]
    also:
      # In a fresh home, print mode can wait for its first-time setup.
      - when: { homeMoved: true }
        args: [--config, "{dir}/config.json"]
        files: { config.json: { shell: { setup_complete: true } } }
    prompt: { args: [--prompt-file, "{dir}/prompt.txt"], files: { prompt.txt: "{prompt}" } }
    permissions:
      read-only: { enforcedBy: sandbox, args: [--permission-mode, auto] }
      edit: { enforcedBy: sandbox, args: [--permission-mode, accept-edits] }
      full: { args: [--permission-mode, dangerous] }
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: [--resume, "{resume}"] }
      apiKey: &apiKey { env: { WINDSURF_API_KEY: "{apiKey}" } }
    stream:
      format: text
      stderr:
        - when: { line: { $match: *rejected } }
          emit: { type: tool.result, output: $.line, denied: true }
          end: failed
      # Standard output may start with a banner, and runs all messages together.
      sideFile:
        path: "{dir}/export.json"
        format: json
        rules:
          - emit: { type: session.started, sessionRef: $.session_id }
          - each: $.steps
            where: { source: agent }
            emit: { type: answer, text: $item.message }
          - emit:
              type: usage
              total: conversation
              inputTokens: $.final_metrics.total_prompt_tokens
              cachedInputTokens: $.final_metrics.total_cached_tokens
              outputTokens: $.final_metrics.total_completion_tokens
  acp:
    args: [acp]
    note: It offers fewer models than `cli`, and reports differ on how it logs in, so `auto` leaves it out.
    # The usage in its answer is that of the last model call, not of the turn.
    plugin: { usage: false, answers: { _cognition.ai/request_diagnostics: {} } }
    # --permission-mode has no effect here, and the default mode accepts edits.
    permissions:
      read-only: { enforcedBy: sandbox, session: { mode: ask } }
      edit: { enforcedBy: sandbox, session: { mode: accept-edits } }
      full: { session: { mode: bypass } }
    options: { model: { turn: { model: "{model}" } }, resume: {}, apiKey: *apiKey, onApproval: {} }
    # For a model with no id that holds the level. `none` is no thought level.
    effort: { levels: [minimal, low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
