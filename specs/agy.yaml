# yaml-language-server: $schema=../schema/agent.schema.json
id: agy
name: Antigravity CLI
binary: agy
install: curl -fsSL https://antigravity.google/cli/install.sh | bash
login: agy
verified: { documented: "its headless documentation and changelog (1.5), and public adapters" }
notes:
  - Google's terms restrict third-party tools on a personal login. Read them before you use one.
  - 'An API key works only with `"modelProvider": "gemini"` in `~/.gemini/antigravity-cli/settings.json`.'
  - It has no way to run without tools, and takes MCP servers only from the user's own config.
  - A resumed run reports no usage, because the CLI tells only the conversation's total.
groundingPrompt: >-
  Review what is given below. Open a file before you make a claim about it, name the path and line for each finding,
  and say so where you could not check. Write no plan, and change nothing.
env: { keys: [GEMINI_API_KEY], pass: [ANTIGRAVITY_*, GEMINI_HOME] }
home:
  default: "~"
  writable: [~/.gemini/antigravity-cli/]
  protect: [~/.gemini/antigravity-cli/settings.json]
executes: &executes [.agents/hooks.json, .agents/mcp_config.json, .agents/plugins]
tools:
  read: [view_file, read_file]
  edit: [write_to_file, replace_file_content, multi_replace_file_content]
  execute: [run_command]
  search: [grep_search, find_by_name, list_dir]
  fetch: [read_url_content, search_web]
errors:
  - { match: conflicts with --effort, kind: invalid-model }
  - { match: "^(context )?cancel+ed|interrupted", kind: incomplete }
variants: {}
models:
  args: [models]
  format: text
  rules:
    - when: { line: { $match: '^\S+\t' } }
      emit: { type: model, id: { $capture: [$.line, '^(\S+)'] }, name: { $capture: [$.line, '\t(.*)'] } }
auto: [cli]
transports:
  cli:
    # A bare --print would take the next flag for the prompt.
    args: [--print=, --input-format, stream-json, --output-format, stream-json, --disable-slash-commands]
    # On a used-up plan it retries in silence until this limit.
    also:
      - { when: { timeoutSeconds: $any }, args: [--print-timeout, "{timeoutSeconds}s"] }
      - { when: { vars.settings: $any }, args: [--settings, "{vars.settings}"] }
    prompt: { stdin: { event: user, message: { role: user, content: "{prompt}" } } }
    isolated: &isolated { hide: *executes }
    permissions:
      # Plan mode alone is no guard: the user's allow rules outrank it.
      read-only: { enforcedBy: sandbox, args: [--mode, plan], vars: { settings: { permissions: { allow: [] } } } }
      edit: { enforcedBy: sandbox, args: [--mode, accept-edits], note: Commands run only where your own rules allow. }
      full: { args: [--dangerously-skip-permissions] }
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: [--conversation, "{resume}"] }
      apiKey: { env: { GEMINI_API_KEY: "{apiKey}" }, vars: { settings: { modelProvider: gemini } } }
    # For a base id or no model. A listed id that holds the level is sent without the flag.
    effort:
      levels: [low, medium, high]
      args: [--effort, "{effort}"]
      also: [{ when: { model: { $match: "^claude.*4[.-]6" } }, refuse: "agy takes no effort for {model}." }]
    stream:
      rules:
        - when: { event: init }
          emit: { type: session.started, sessionRef: $.conversation_id, model: $.init.model }
        # Other steps can echo the input.
        - when: { step_update.step_type: agent_response }
          emit: { type: message, id: $.step_update.step_index, text: $.step_update.text_delta, delta: true }
        - when: { step_update.step_type: &calls [tool, subagent] }
          emit:
            type: tool.call
            id: $.step_update.step_index
            name: { $first: [$.step_update.tool_name, invoke_subagent] }
            input: { $first: [$.step_update.tool_info.parameters, $.step_update.subagent_info] }
        # A call's first result stands, so a command that failed comes first.
        - when:
            step_update:
              state: DONE
              tool_name: run_command
              tool_info: [{ exit_code: { $atLeast: 1 } },
                { output: { $match: '^\s*(The c|C)ommand (exited|failed) with (exit )?code:? [1-9]' } }]
          emit: { type: tool.result, id: $.step_update.step_index, output: $.step_update.tool_info.output, isError: true }
        - when: { step_update: { step_type: *calls, state: [DONE, ERROR, CANCELED, INTERRUPTED] } }
          emit:
            type: tool.result
            id: $.step_update.step_index
            output: { $first: [$.step_update.tool_info.error.message, $.step_update.tool_info.output] }
            isError: { $lookup: [$.step_update.state, { DONE: false }, true] }
        - when: { step_update.step_type: error_message }
          emit: { type: notice, message: { $first: [$.step_update.text_delta, The agent met an error.] } }
        # A denial shows only here, beside SUCCESS.
        - each: $.result.denied_actions
          emit: { type: tool.call, id: &denied { $text: [denied-, $item.action] }, name: $item.action }
        - each: $.result.denied_actions
          emit: { type: tool.result, id: *denied, output: $item.display_name, denied: true }
        - when: { event: result }
          emit:
            type: usage
            total: conversation
            inputTokens: { $sum: [$.result.usage.input_tokens, $.result.usage.cache_read_tokens] }
            cachedInputTokens: $.result.usage.cache_read_tokens
            outputTokens: $.result.usage.output_tokens
            reasoningTokens: $.result.usage.thinking_tokens
        - when: { event: result, result.status: SUCCESS }
          emit: { type: answer, text: $.result.response }
          end: completed
        - when: { event: result }
          unless: { result.status: SUCCESS }
          emit: { type: error, message: { $first: [$.result.error, $.result.status] } }
          end: failed
        - when: { result.finished_reason: [print_timeout, interrupted] }
          emit: { type: error, kind: incomplete, message: { $text: ["Cut off: ", $.result.finished_reason] } }
          end: failed
  acp:
    binary: agy_acp_server.par
    binaryEnv: AGY_ACP_BIN
    note: Its server is a separate download that may need a login of its own, so `auto` leaves it out.
    also: [{ when: { platform: linux }, args: [--uid=] }]
    probe: { hidden: [--uid] }
    models: false
    isolated: *isolated
    plugin: { questions: { toolCallId: { $match: ^interaction_ } } }
    permissions:
      read-only: { enforcedBy: sandbox, session: { mode: [plan, default] } }
      edit: { enforcedBy: sandbox, session: { mode: [accept-edits, auto_edit], allow: [{ kind: edit }] } }
      full: {}
    options: { model: { turn: { model: "{model}" } }, resume: {}, mcp: {}, onApproval: {} }
    effort: { levels: [low, medium, high], turn: { effort: "{effort}" } }
