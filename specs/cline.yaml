# yaml-language-server: $schema=../schema/agent.schema.json
id: cline
name: Cline
binary: cline
install: npm install -g cline
login: cline auth
verified: { version: 3.0.76 }
notes:
  - Its ACP mode wants a sign-in even with a key, so Reins reads its stream. There it cannot resume a conversation.
  - "`baseUrl` must speak Chat Completions, and needs `model`."
  - It reads a prompt only after some words of its own, so the model gets "The request:" ahead of yours.
  - Below `full`, settings and MCP servers of the run's own take the place of yours. It takes only stdio servers there,
    so `functions`, `onQuestion` and `policy.commands` are refused.
  - A run is not told of an MCP server that did not start.
env: { pass: [CLINE_*] }
home: { env: CLINE_DIR, default: ~/.cline, keep: [data/sessions/], writable: [data/sessions/,
  data/settings/providers.json], layered: [./] }
executes: [.cline, .clinerules/hooks]
tools:
  read: [read_files]
  edit: [editor, apply_patch]
  execute: [run_commands]
  search: [search_codebase]
  fetch: [fetch_web_content]
  other: [ask_question, spawn_agent, ux_verifier, skills, team_*, "*__*"]
toolInput: { path: { $first: [$.path, $.files.*.path] }, command: $.commands.0, newText: $.new_text, oldText: $.old_text }
mcpShape:
  stdio: { command: "{server.command}", args: "{server.args}", env: "{server.env}" }
  http: { transport: { type: streamableHttp, url: "{server.url}", headers: "{server.headers}" } }
  sse: { transport: { type: sse, url: "{server.url}", headers: "{server.headers}" } }
  bridge: { timeout: 3600 }
denials: unavailable tool|Unknown tool|EROFS
errors: [{ match: maximum output token limit, kind: output-limit }]
transports:
  cli:
    # Its default mode is for benchmarks, and has other tools.
    args: [--json, --act, --auto-approve, "true"]
    # Otherwise a hub that is running takes over the tools, outside the sandbox.
    env: { CLINE_SESSION_BACKEND_MODE: local, CLINE_NO_AUTO_UPDATE: "1" }
    pipeStdin: true
    prompt: { args: ["The request:"], stdin: "{prompt}" }
    defuse: { mention: "@" }
    also:
      - unless: { permission: full }
        env: { CLINE_GLOBAL_SETTINGS_PATH: "{dir}/settings.json", CLINE_MCP_SETTINGS_PATH: "{dir}/mcp.json" }
        files:
          mcp.json: { mcpServers: {} }
          settings.json:
            disabledTools: [run_commands, fetch_web_content, ask_question, spawn_agent, ux_verifier, skills, "{vars.off}",
              team_spawn_teammate, team_shutdown_teammate, team_status, team_task, team_run_task, team_cancel_run,
              team_list_runs, team_await_runs, team_send_message, team_broadcast, team_read_mailbox, team_mission_log,
              team_cleanup, team_create_outcome, team_attach_outcome_fragment, team_review_outcome_fragment,
              team_finalize_outcome, team_list_outcomes]
    permissions:
      none: { enforcedBy: both, vars: { off: [editor, apply_patch, read_files, search_codebase] } }
      read-only: { vars: { off: [editor, apply_patch] } }
      edit: {}
      full: {}
    options:
      model: { args: [--model, "{model}"] }
      systemPrompt: { args: [--system, "{systemPrompt}"] }
      mcp:
        env: { CLINE_MCP_SETTINGS_PATH: "{dir}/mcp.json" }
        files: { mcp.json: { mcpServers: "{mcpServers}" } }
        also:
          # It rewrites this file for such a server, and an agent that could do so too could start any program.
          - each: mcp
            unless: [{ item.value.type: stdio }, { permission: full }]
            refuse: Below full, cline takes only MCP servers that are programs, and so no functions,
              onQuestion or policy.commands.
      apiKey: { needs: [baseUrl] }
      baseUrl:
        needs: [model]
        args: [--provider, openai-compatible]
        homeFiles:
          data/settings/providers.json:
            version: 1
            providers:
              openai-compatible:
                settings: { provider: openai-compatible, apiKey: "{apiKey}", model: "{model}", baseUrl: "{apiUrl}" }
                updatedAt: "2020-01-01T00:00:00.000Z"
                tokenSource: manual
    effort: { levels: [none, low, medium, high, xhigh], args: [--thinking, "{effort}"] }
    probe: { hidden: [--act] }
    stream:
      rules:
        - when: { event: { type: content_start, contentType: text } }
          emit: { type: message, text: $.event.text, delta: true }
        - when: { event: { type: content_start, contentType: tool } }
          emit: { type: tool.call, id: $.event.toolCallId, name: $.event.toolName, input: $.event.input }
        - when: { event: { type: content_end, contentType: tool } }
          emit:
            type: tool.result
            id: $.event.toolCallId
            output: { $first: [$.event.error, $.event.output.error, $.event.output.0.error, $.event.output.result,
              { $text: $.event.output.*.result }] }
            isError: { $lookup: [{ $first: [$.event.output.success, $.event.output.0.success] }, { "true": false },
              { $first: [$.event.error, $.event.output.error, $.event.output.0.error, false] }] }
        - when: { event.type: usage }
          emit: { type: usage, from: $.event, shape: { inputTokens: inputTokens, cachedInputTokens: cacheReadTokens,
            outputTokens: outputTokens } }
        - when: { event: { type: error, errorClass: auth } }
          emit: { type: error, message: $.event.error.message, kind: auth, fatal: true }
        - { when: { type: run_result, finishReason: completed }, end: completed }
        - { when: { type: run_result }, unless: { finishReason: completed }, emit: { type: error, message: $.text },
            end: failed }
verify:
  folder: 'Working Directory: (.+)'
  read: { name: read_files, input: { files: [{ path: "{path}" }] } }
  write: { name: editor, input: { path: "{path}", new_text: "{text}" } }
  overwrite: { name: editor, input: { path: "{path}", old_text: "{old}", new_text: "{text}" } }
  shell: { name: run_commands, input: { commands: ["{command}"] } }
  notCheckable: { compaction: "On an overflow it drops old turns without asking the model, so there is no summary." }
  blindSpots:
    filtered-answer: It does not tell that a filter stopped a reply, so the part before it completes.
    status-400: It passes on the provider's words without the status, so the run fails as `unknown`.
