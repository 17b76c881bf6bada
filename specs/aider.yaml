# yaml-language-server: $schema=../schema/agent.schema.json
id: aider
name: Aider
binary: aider
install: uv tool install aider-chat
verified: { documented: "its source (0.86)" }
notes:
  - It prints plain text with no structure. The answer is its output, edit blocks included, less the status lines.
  - A line of the reply that looks like a status line is taken for one. An applied edit is a `notice`.
  - It has no session ids, no MCP and no tools. The model sees a map of the checkout, and the files that get named.
  - It makes no commits and runs no commands here. Under `edit` it keeps the map's cache in the checkout.
  - With `baseUrl`, name the model as `openai/<id>`.
env:
  keys: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY, OPENROUTER_API_KEY]
  pass: [AIDER_MODEL, OPENAI_API_BASE, OLLAMA_*, AZURE_*, AWS_*, VERTEXAI_*, GOOGLE_APPLICATION_CREDENTIALS]
home: { default: "~", readable: [~/.gitconfig], writable: [~/.aider/], protect: [~/.aider/oauth-keys.env] }
# The checkout's .env outranks the environment, keys and endpoints included.
executes: &executes [.aider.conf.yml, .env, .aider.model.settings.yml]
errors:
  - { match: litellm\.AuthenticationError, kind: auth }
  - { match: litellm\.(APIConnectionError|Timeout), kind: network }
  - { match: litellm\.(ServiceUnavailable|InternalServer)Error, kind: overloaded }
  - { match: litellm\.NotFoundError|LLM Provider NOT provided, kind: invalid-model }
transports:
  cli:
    # Only --yes-always declines a suggested command: without it, the end of input accepts it.
    args: [--yes-always, --no-suggest-shell-commands, --no-detect-urls, --no-auto-lint, --no-auto-test]
    also:
      - args: [--no-auto-commits, --no-dirty-commits, --no-gitignore]
      - args: [--no-pretty, --no-fancy-input, --no-check-update, --no-show-release-notes, --no-show-model-warnings]
      - args: [--no-analytics, --analytics-log, "{dir}/log.jsonl"]
      - args: [--chat-history-file, "{dir}/chat.md", --input-history-file, "{dir}/input.txt"]
      # In a plain folder it would start a git repository.
      - { when: [{ checkout: null }, { permission: none }], args: [--no-git] }
    # Status lines wrap at the console's width, and --yes-always opens the links in error messages.
    env: { COLUMNS: "10000", BROWSER: "true" }
    prompt: { args: [--message-file, "{dir}/prompt.txt"], files: { prompt.txt: "{prompt}" } }
    defuse: { start: [/, "!"] }
    isolated: { hide: *executes }
    permissions:
      none: { enforcedBy: sandbox, args: [--chat-mode, ask, --map-tokens, 0] }
      read-only: { enforcedBy: sandbox, args: [--chat-mode, ask] }
      edit: { enforcedBy: sandbox }
      full: { note: "As `edit`, without the sandbox: it still runs no commands." }
    options:
      model: { args: [--model, "{model}"] }
      persist: {}
      images: { also: [{ each: images, args: [--file, "{item.path}"] }] }
      baseUrl:
        env: { OPENAI_API_BASE: "{apiUrl}" }
        also:
          [{ unless: { model: { $match: ^openai/ } }, refuse: "With baseUrl, Aider needs a model named openai/<id>." }]
      apiKey:
        also:
          - { when: { provider: null }, refuse: "With apiKey, Aider needs model as provider/model." }
          # It sets that provider's variable, as --api-key does.
          - env: { AIDER_API_KEY: "{provider}={apiKey}" }
          - { when: { provider: openai }, env: { OPENAI_API_KEY: "{apiKey}" } }
    effort:
      # Otherwise it only warns, and drops the level, for a model that it does not know to take one.
      levels: [low, medium, high]
      args: [--reasoning-effort, "{effort}", --no-check-model-accepts-settings]
    stream:
      format: text
      rules:
        - when: { line: &error { $match: ^litellm\.\w+ } }
          emit: { type: error, message: $.line }
        # It logs these as answered calls all the same.
        - when: { line: &tooLong { $match: '^Model \S+ has hit a token limit!' } }
          emit: { type: error, kind: context-length, message: $.line }
          end: aborted
        - when: { line: &unapplied { $match: '^Only \d+ reflections allowed, stopping' } }
          emit: { type: error, kind: incomplete, message: Its edits could not be applied. }
          end: aborted
        - when: { line: &advice { $match: '^(The API provider|Retrying in \d|Added .* to the chat|Applied edit to )' } }
          emit: { type: notice, message: $.line }
        - unless:
            line:
              - *error
              - *advice
              - *tooLong
              - *unapplied
              - $match: '^(Aider v\d|(Main m|Weak m|Editor m|M)odel: \S+($| with )|Git repo: (none|.* files?)$)'
              - $match: '^(Repo-map: (using|disabled)|Tokens: .* received\.|Cost: \$.* session\.$)'
          emit: { type: message, text: { $text: [$.line, "\n"] }, delta: true }
      # It exits with 0 even when the model call failed. Only this log tells that one was answered.
      sideFile:
        path: "{dir}/log.jsonl"
        rules:
          - when: { event: message_send }
            emit:
              type: usage
              inputTokens: $.properties.prompt_tokens
              outputTokens: $.properties.completion_tokens
              costUsd: $.properties.cost
            end: completed
verify: { model: openai/scripted }
