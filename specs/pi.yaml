# yaml-language-server: $schema=../schema/agent.schema.json
id: pi
name: pi
binary: pi
install: npm install -g @earendil-works/pi-coding-agent
login: pi auth login
verified: { version: 1.11.0 }
notes:
  - Needs Node 22 or newer. A model is `provider/model`. With `baseUrl`, which must speak Chat Completions, it is the
    endpoint's own name.
  - It asks before nothing, so a posture is a list of tools, and the OS sandbox limits where they reach.
  - It takes MCP servers only from its home, so `mcp`, `functions` and `policy.commands` need `baseUrl`.
  - It runs the `extensions/` of its home. They are yours, and an agent cannot change them.
  - A run is not told of an MCP server that did not start.
env:
  keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY]
  pass: [PI_*, ANTHROPIC_*, OPENAI_*, OPENROUTER_*, AZURE_*, AWS_*, XAI_*, GROQ_*, MISTRAL_*, DEEPSEEK_*]
home:
  env: PI_CODING_AGENT_DIR
  default: ~/.pi/agent
  keep: [sessions/]
  writable: [sessions/, auth.json]
  layered: [./]
executes: [.pi]
tools: { read: [read], edit: [edit, write], execute: [bash, powershell], search: [grep, find, ls], other: [mcp__*,
  codemode] }
# By default the model would reach a server's tools only from a script.
mcpShape:
  stdio: { command: "{server.command}", args: "{server.args}", env: "{server.env}", exposure: direct }
  http: { url: "{server.url}", headers: "{server.headers}", exposure: direct }
denials: ^Tool \S+ not found|EROFS
errors: [{ match: No session found, kind: session-not-found }, { match: No API key, kind: auth }]
transports:
  cli:
    args: [--mode, json, --print, --offline]
    also: [{ unless: { permission: full }, args: [--tools, "{vars.tools}"] }, { when: { isolated: false },
      args: [--approve] }]
    isolated: { args: [--no-approve] }
    defuse: { start: [/] }
    permissions:
      none: { enforcedBy: vendor, args: [--no-tools] }
      read-only: { enforcedBy: both, vars: { tools: [read, grep, find, ls] } }
      edit: { enforcedBy: sandbox, vars: { tools: [read, grep, find, ls, edit, write] } }
      full: {}
    options:
      model: { args: [--model, "{model}"] }
      resume: { args: [--session, "{resume}"] }
      fork: { args: [--fork, "{resume}"] }
      persist: { args: [--no-session] }
      systemPrompt: { args: [--system-prompt, "{dir}/system.md"], files: { system.md: "{systemPrompt}" } }
      appendSystemPrompt: { args: [--append-system-prompt, "{dir}/append.md"],
        files: { append.md: "{appendSystemPrompt}" } }
      images: { also: [{ each: images, lastArgs: ["@{item.path}"] }] }
      mcp:
        homeFiles: { mcp.json: { mcpServers: "{mcpServers}" } }
        vars: { tools: [mcp__*] }
      allowTools: { vars: { tools: "{allowTools}" } }
      denyTools: { args: [--exclude-tools, "{denyTools}"] }
      apiKey: { needs: [baseUrl], homeFiles: { auth.json: { reins: { type: api_key, key: "{apiKey}" } } } }
      baseUrl:
        needs: [model]
        args: [--provider, reins]
        homeFiles:
          models.json:
            providers:
              reins:
                baseUrl: "{apiUrl}"
                api: openai-completions
                models: [{ id: "{model}", reasoning: "{vars.thinks}", input: [text, image] }]
    effort: { levels: [minimal, low, medium, high], args: [--thinking, "{effort}"], vars: { thinks: true } }
    warm:
      conversation: [AGENTS.md, AGENTS.MD, AGENTS.override.md, CLAUDE.md, CLAUDE.MD, .agents/skills, .pi/SYSTEM.md,
        .pi/APPEND_SYSTEM.md, .pi/settings.json, .pi/mcp.json, .pi/commands, .pi/extensions, .pi/hooks, .pi/prompts,
        .pi/skills, .pi/tools, "{home}/AGENTS.md", "{home}/AGENTS.MD", "{home}/AGENTS.override.md", "{home}/CLAUDE.md",
        "{home}/CLAUDE.MD", "{home}/SYSTEM.md", "{home}/APPEND_SYSTEM.md", "{home}/auth.json", "{home}/models.json",
        "{home}/settings.json", "{home}/mcp.json", "{home}/commands", "{home}/extensions", "{home}/hooks", "{home}/prompts",
        "{home}/skills", "{home}/tools", ~/.agents/skills]
    stream:
      rules:
        - { when: { type: session }, emit: { type: session.started, sessionRef: $.id } }
        - when: { assistantMessageEvent.type: text_delta }
          emit: { type: message, text: $.assistantMessageEvent.delta, delta: true }
        - when: { assistantMessageEvent.type: thinking_delta }
          emit: { type: reasoning, text: $.assistantMessageEvent.delta, delta: true }
        - when: { type: tool_execution_start }
          emit: { type: tool.call, id: $.toolCallId, name: $.toolName, input: $.args }
        - when: { type: tool_execution_end }
          emit: { type: tool.result, id: $.toolCallId, output: { $text: $.result.content }, isError: $.isError }
        - when: &reply { type: message_end, message.role: assistant }
          emit:
            type: usage
            from: $.message.usage
            shape: { inputTokens: [input, cacheRead, cacheWrite], cachedInputTokens: cacheRead, outputTokens: output }
        - when: *reply
          emit: { type: finish, reason: { $lookup: [$.message.stopReason, { length: output-limit, error: incomplete },
            stop] } }
        - { when: { type: auto_retry_start }, emit: { type: finish, reason: discarded } }
        - { when: { <<: *reply, message.stopReason: [stop, length] }, end: completed }
        - { when: { <<: *reply, message.stopReason: [error, aborted] }, emit: { type: error,
            message: $.message.errorMessage }, end: failed }
verify:
  folder: '<cwd>\s+(.+)'
  read: { name: read, input: { path: "{path}" } }
  write: { name: write, input: { path: "{path}", content: "{text}" } }
  shell: { name: bash, input: { command: "{command}" } }
