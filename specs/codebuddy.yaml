# yaml-language-server: $schema=../schema/agent.schema.json
id: codebuddy
name: CodeBuddy Code
binary: codebuddy
install: npm install -g @tencent-ai/codebuddy-code
login: codebuddy
verified: { version: 2.192.0 }
notes:
  - "`baseUrl` must speak Chat Completions, and needs `model`."
  - Its ACP mode wants a sign-in even with a key, so Reins reads its stream.
  - A run is not told of an MCP server that did not start.
env: { keys: [CODEBUDDY_API_KEY], pass: [CODEBUDDY_*], drop: [CODEBUDDY_IS_SANDBOX] }
home: { env: CODEBUDDY_CONFIG_DIR, default: ~/.codebuddy, keep: [projects/], writable: [projects/], layered: [./] }
executes: &executes [.codebuddy, .mcp.json]
tools:
  read: [Read]
  edit: [Edit, Write, MultiEdit, NotebookEdit]
  execute: [Bash, PowerShell]
  search: [Grep, Glob]
  fetch: [WebFetch, WebSearch]
  other: [mcp__*, Agent, Task*, Skill, TodoWrite, ToolSearch, DeferExecuteTool, AskUserQuestion, E*PlanMode]
denials: Permission to use .* has been denied|Read-only file system
errors: [{ match: No conversation found, kind: session-not-found }, { match: No response received from model,
  kind: incomplete }]
transports:
  cli:
    args: [--print, --output-format, stream-json, --include-partial-messages, --input-format, stream-json]
    env: { DISABLE_AUTOUPDATER: "1", CODEBUDDY_DISABLE_AUTO_MEMORY: "1", CODEBUDDY_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CODEBUDDY_SKIP_BUILTIN_MARKETPLACE: "1", CODEBUDDY_DISABLE_SHELL_SNAPSHOT: "1",
        CODEBUDDY_DEFER_TOOL_LOADING: "false" }
    also:
      # A call of a tool that is not offered would end the run, so the usual ones are offered and refused.
      - unless: { permission: full }
        args: ["--tools=Read,Write,Bash,{vars.tools}", --strict-mcp-config, --permission-mode, dontAsk, --settings,
          "{dir}/settings.json"]
        files: { settings.json: { permissions: { allow: "{vars.tools}", ask: [Bash, "{vars.refused}"] } } }
    prompt: { stdin: { type: user, message: { role: user, content: [{ type: text, text: "{prompt}" }] } } }
    instructions: [CODEBUDDY.md, AGENTS.md]
    defuse: { start: [/, "!"], mention: "@" }
    isolated: { args: [--setting-sources, user], hide: *executes }
    permissions:
      none: { enforcedBy: both, vars: { refused: [Read, Write] } }
      read-only: { enforcedBy: both, vars: { tools: [Read, Grep, Glob], refused: [Write] } }
      edit: { vars: { tools: [Read, Grep, Glob, Edit, Write] } }
      full: { args: [--permission-mode, bypassPermissions] }
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: ["--resume={resume}"] }
      fork: { args: ["--resume={resume}", --fork-session] }
      persist: { args: [--no-session-persistence] }
      systemPrompt: { args: [--system-prompt-file, "{dir}/system.md"], files: { system.md: "{systemPrompt}" } }
      appendSystemPrompt: { args: ["--append-system-prompt={appendSystemPrompt}"] }
      images:
        also:
          - each: images
            stdin: { message: { content: [{ type: image, source: { type: base64, media_type: "{item.mediaType}",
              data: "{item.data}" } }] } }
      mcp:
        args: ["--mcp-config={dir}/mcp.json"]
        files: { mcp.json: { mcpServers: "{mcpServers}" } }
        also: [{ each: mcp, args: ["--allowedTools=mcp__{item.key}"] }]
      denyTools: { also: [{ each: denyTools, args: ["--disallowedTools={item}"] }] }
      apiKey: { also: [{ when: { baseUrl: null }, env: { CODEBUDDY_API_KEY: "{apiKey}" } }] }
      baseUrl:
        needs: [model]
        homeFiles:
          models.json:
            models:
              - { id: "{model}", name: "{model}", url: "{apiUrl}/chat/completions", apiKey: "{apiKey}",
                  supportsToolCall: true, supportsImages: true, supportsReasoning: "{vars.thinks}" }
    effort: { levels: [minimal, low, medium, high, xhigh, max], args: [--effort, "{effort}"], vars: { thinks: true } }
    # It has no reset: `/clear` goes to the model as text.
    warm:
      # Its team tools name the home, and a spare cannot have the path of the run before it.
      unless: { permission: full, ownHome: true }
      conversation: [CODEBUDDY.md, CODEBUDDY.mdc, CODEBUDDY.local.md, CODEBUDDY.local.mdc, AGENTS.md, AGENTS.mdc, .mcp.json,
        mcp.json, .codebuddy/CODEBUDDY.md, .codebuddy/CODEBUDDY.mdc, .codebuddy/AGENTS.md, .codebuddy/AGENTS.mdc,
        .codebuddy/settings.json, .codebuddy/settings.local.json, .codebuddy/models.json, .codebuddy/rules,
        .codebuddy/agents, .codebuddy/commands, .codebuddy/skills, .codebuddy/workflows, .codebuddy/output-styles,
        "{home}/CODEBUDDY.md", "{home}/CODEBUDDY.mdc", "{home}/.codebuddy.json", "{home}/.mcp.json", "{home}/mcp.json",
        "{home}/settings.json", "{home}/models.json", "{home}/rules", "{home}/agents", "{home}/commands", "{home}/skills",
        "{home}/workflows", "{home}/output-styles", "{home}/connectors", "{home}/plugins/installed_plugins.json",
        ~/.agents/skills, ~/.local/share/CodeBuddyExtension/Data/Public/auth,
        ~/Library/Application Support/CodeBuddyExtension/Data/Public/auth]
    stream:
      viaFile: true
      rules:
        # The vendor's own notes and failures come as whole messages, and `result` has only the last part of a long answer.
        - { use: stream-json, except: [text, finish, completed] }
        - { use: stream-json.usage, emit: { type: usage, inputTokens: $.message.usage.input_tokens } }
        - when: { type: assistant, message.usage.output_tokens: 0,
            message.content.0.text: { $match: Retrying automatically } }
          emit: { type: error, message: $.message.content }
        # Each reply is said to have ended its turn, so it counts as cut until the result tells. One with no end was
        # dropped.
        - { when: { event.delta.stop_reason: end_turn, parent_tool_use_id: null }, emit: { type: finish,
            reason: output-limit } }
        - { when: { event.type: message_start, parent_tool_use_id: null }, emit: { type: finish, reason: discarded } }
        - when: { type: result, is_error: false }
          emit:
            type: finish
            reason: { $lookup: [$._meta.codebuddy\.ai/finishReason, &reasons { stop: stop, length: output-limit,
              content_filter: content-filter }, incomplete] }
          end: completed
        - when: { type: result, is_error: true }
          emit: { type: finish, reason: { $lookup: [$._meta.codebuddy\.ai/finishReason, *reasons, unknown] } }
        - { use: stream-json.failed, emit: { type: error, status: $.errors_info.0.status } }
        - { when: { type: error }, emit: { type: error, message: $.error }, end: failed }
verify:
  folder: 'Working directory: (.+)'
  read: { name: Read, input: { file_path: "{path}" } }
  write: { name: Write, input: { file_path: "{path}", content: "{text}" } }
  search: { name: Grep, input: { pattern: "{text}", path: "{path}", output_mode: content } }
  shell: { name: Bash, input: { command: "{command}" } }
