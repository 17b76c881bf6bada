# yaml-language-server: $schema=../schema/agent.schema.json
id: amp
name: Amp
binary: amp
install: curl -fsSL https://ampcode.com/install.sh | bash
login: amp login
verified: { documented: "its execute-mode, streaming and settings documentation (late 2026), and public adapters" }
notes:
  - Effort chooses Amp's mode, which picks the model too. `max` is the mode `ultra`. `model` is gated per account.
  - MCP servers set in your Amp account escape its tool list, so there is no posture `none`.
  - Below `full`, a settings file of the run's own takes the place of yours.
  - Its flags, a missing login and a refused key were run on 0.0.1790142911. All else needs an account.
  - Threads are stored on Amp's servers.
env: { keys: [AMP_API_KEY], pass: [AMP_URL, AMP_HOME] }
home: { default: "~", writable: [~/.local/share/amp/, ~/.cache/amp/] }
# A skill can bundle an MCP server.
executes: &executes [.amp/plugins, .amp/settings.json, .amp/settings.jsonc, .agents/skills, .claude/skills]
tools:
  read: [Read]
  edit: [edit_file, create_file, apply_patch]
  execute: [Bash, shell_command]
  search: [finder, Grep, glob]
  fetch: [read_web_page, web_search]
mcpShape:
  stdio: { command: "{server.command}", args: "{server.args}", env: "{server.env}" }
  http: { url: "{server.url}", headers: "{server.headers}" }
errors:
  - { match: No API key found|Invalid or missing API key|Login failed, kind: auth }
  - { match: Couldn't connect to the Amp server, kind: network }
transports:
  cli:
    env: { AMP_SKIP_UPDATE_CHECK: "1" }
    also:
      # Continuing is a subcommand, and comes first. An archived thread cannot be continued.
      - { when: { resume: $any }, args: [threads, continue, "{resume}"] }
      - args:
          [--execute, --stream-json, --stream-json-thinking, --no-archive-after-execute, --no-ide, --no-notifications]
      # Amp runs every tool unasked, and no flag restricts it.
      - unless: { permission: full }
        args: [--settings-file, "{dir}/settings.json"]
        files: { settings.json: { amp.tools.enable: "{vars.tools}" } }
    probe: { version: [version], hidden: [--dangerously-allow-all, --model] }
    defuse: { mention: "@" }
    isolated: { hide: *executes }
    permissions:
      read-only: { enforcedBy: sandbox, vars: { tools: [Read, finder, Grep, glob] } }
      edit: { enforcedBy: sandbox, vars: { tools: [Read, finder, Grep, glob, edit_file, create_file, apply_patch] } }
      full: { args: [--dangerously-allow-all] }
    options:
      model:
        args: [--model, "{model}"]
        also: [{ when: { effort: $any }, refuse: "Amp takes a model or an effort, not both. Leave one out." }]
      resume: {}
      apiKey: { env: { AMP_API_KEY: "{apiKey}" } }
      allowTools: { vars: { tools: "{allowTools}" } }
      mcp:
        args: [--mcp-config, "{dir}/mcp.json"]
        files: { mcp.json: "{mcpServers}" }
        also: [{ each: mcp, vars: { tools: ["mcp__{item.key}__*"] } }]
    effort:
      levels: [low, medium, high]
      args: [--mode, "{effort}"]
      max: { args: [--mode, ultra] }
    stream:
      rules:
        - when: &own { type: assistant, parent_tool_use_id: null }
          each: $.message.content
          where: { type: thinking }
          emit: { type: reasoning, text: $item.thinking }
        - { when: *own, emit: { type: message, text: $.message.content.*.text } }
        - { use: stream-json, except: [text] }
        - { use: stream-json.failed, when: [{ type: result, is_error: true }, { type: system,
            subtype: { $match: ^error_ } }] }
