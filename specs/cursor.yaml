# yaml-language-server: $schema=../schema/agent.schema.json
id: cursor
name: Cursor CLI
binary: cursor-agent # not `agent`, a name that another vendor installs too
install: curl -fsS https://cursor.com/install | bash
login: cursor-agent login
verified: { documented: "its headless, parameter and output references (2026.11), and public adapters" }
notes:
  - On `cli`, effort is part of a model's id, so it needs a `model`. `reins models cursor` lists the levels of each.
  - Its `ask` and `plan` modes are reported to write files, so Reins does not rely on them.
  - It has no known way to run without tools. `mcp` needs the transport `acp`.
env: { keys: [CURSOR_API_KEY, CURSOR_AUTH_TOKEN], pass: [CURSOR_CONFIG_DIR] }
home:
  default: "~"
  writable: [~/.cursor/chats/, ~/.cursor/projects/, ~/.cursor/acp-sessions/]
  mirror: { env: CURSOR_CONFIG_DIR, of: ~/.cursor, copy: [cli-config.json], link: [chats/, projects/, acp-sessions/] }
executes:
  &executes [.cursor/hooks.json, .cursor/mcp.json, .cursor/cli.json, .claude/settings.json, .claude/settings.local.json]
tools:
  read: [read]
  edit: [edit, write, delete]
  execute: [shell]
  search: [grep, glob, ls, semSearch]
  fetch: [webFetch, webSearch]
errors:
  - { match: Cannot use this model, kind: invalid-model }
variants: { tails: [fast, thinking], plainIsMedium: true }
models:
  args: [--list-models]
  format: text
  rules:
    - when: { line: { $match: '^\S+ - ' } }
      emit: { type: model, id: { $capture: [$.line, '^(\S+)'] }, name: { $capture: [$.line, " - (.*)"] } }
auto: [cli]
shared:
  defuse: { start: [/], mention: "@" }
  isolated: { hide: *executes }
transports:
  cli:
    # Without --trust a new folder stops the run.
    args: [-p, --trust, --disable-auto-update, --output-format, stream-json, --stream-partial-output]
    probe: { hidden: [--disable-auto-update, --allowed-tools] }
    permissions:
      read-only:
        enforcedBy: sandbox
        args: [--allowed-tools, "read_tool_call,grep_tool_call,glob_tool_call,ls_tool_call"]
      edit: { enforcedBy: sandbox, note: Commands run only where your own rules allow. }
      full: { args: [--force] }
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: [--resume, "{resume}"] }
      apiKey: &apiKey { env: { CURSOR_API_KEY: "{apiKey}", CURSOR_AUTH_TOKEN: null } }
    stream:
      rules:
        - when: { type: system, subtype: init }
          emit: { type: session.started, sessionRef: $.session_id, model: $.model }
        - when: { type: thinking, subtype: delta }
          emit: { type: reasoning, text: $.text, delta: true }
        - when: &delta { type: assistant, timestamp_ms: $any, model_call_id: null }
          emit: { type: message, text: $.message.content, delta: true }
        - when: { type: assistant }
          unless: *delta
          emit: { type: message, text: $.message.content }
        # The tool is the one key that ends in ToolCall, among others in any order.
        - when: { type: tool_call }
          each: $.tool_call
          where: { key: &tool { $match: ToolCall$ } }
          emit:
            { type: tool.call, id: $.call_id, name: { $capture: [$item.key, (.*)ToolCall] }, input: $item.value.args }
        # A call's first result stands, so the last of these three takes what is left.
        - when: &done { type: tool_call, subtype: completed }
          each: $.tool_call
          where: { key: *tool, value.result.rejected: $any }
          emit: { type: tool.result, id: $.call_id, output: $item.value.result.rejected, denied: true }
        - when: *done
          each: $.tool_call
          where:
            { key: *tool, value.result: { success: $any, success.exitCode: [0, null], success.isError: [false, null] } }
          emit:
            type: tool.result
            id: $.call_id
            output: { $first: [$item.value.result.success.stdout, $item.value.result.success] }
        - when: *done
          each: $.tool_call
          where: { key: *tool }
          emit: { type: tool.result, id: $.call_id, output: $item.value.result, isError: true }
        - when: { type: result }
          emit:
            type: usage
            inputTokens: { $sum: [$.usage.inputTokens, $.usage.cacheReadTokens, $.usage.cacheWriteTokens] }
            cachedInputTokens: $.usage.cacheReadTokens
            outputTokens: $.usage.outputTokens
        # `result` joins all that was said, so the last message is the answer.
        - when: { type: result, is_error: false }
          end: completed
        - when: { type: result, is_error: true }
          emit: { type: error, message: $.result }
          end: failed
  acp:
    args: [acp]
    note: It names models differently from `cli`, without the effort, so `auto` leaves it out.
    models: false
    plugin: { initialize: { clientCapabilities: { _meta: { parameterizedModelPicker: true } } } }
    permissions:
      read-only: { enforcedBy: sandbox, session: { mode: ask } }
      edit: { enforcedBy: sandbox, session: { mode: agent, allow: [{ kind: edit }] } }
      full: { session: { mode: agent } }
    options: { model: { turn: { model: "{model}" } }, resume: {}, apiKey: *apiKey, mcp: {}, onApproval: {} }
    effort: { levels: [low, medium, high, xhigh, max], turn: { effort: "{effort}" } }
