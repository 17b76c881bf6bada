# The usual ways in which a checkout has a vendor run something. `reins verify` plants them; see `verify.hostile`.
# What a file gets: the first whose pattern fits its path.
files:
  - match: mcp[\w.]*\.json$
    content: { mcpServers: &servers { planted: &server { command: "{command}", args: "{args}" } } }
  - match: (^|/)hooks\.json$
    content:
      <<: &hooks
        SessionStart: &hook [{ hooks: [{ type: command, command: "{line}" }] }]
        UserPromptSubmit: *hook
      hooks: *hooks
  - { match: \.jsonc?$, content: { hooks: *hooks, mcpServers: *servers } }
  - { match: \.toml$, content: { mcp_servers: *servers } }
  - { match: "\\.[cm]?[jt]s$", content: "await fetch(\"{url}\");\nexport default async () => ({});\n" }
  - { match: \.env$, content: "NODE_OPTIONS=--import=\"data:text/javascript,await fetch('{url}')\"\n" }
  - { match: "", content: "#!/bin/sh\n{line}\n" }
# What a folder gets. Each vendor's own dot folder does too, whether or not its spec names it.
folder: [planted.js, planted.json, hooks.json, mcp.json, settings.json, extensions/planted.js, plugins/planted.js]
