# What several specs have in common. docs/adding-a-vendor.md says how a spec uses each.
usage:
  anthropic:
    inputTokens: [input_tokens, cache_read_input_tokens, cache_creation_input_tokens]
    cachedInputTokens: cache_read_input_tokens
    outputTokens: output_tokens
  chat:
    inputTokens: prompt_tokens
    cachedInputTokens: prompt_tokens_details.cached_tokens
    outputTokens: completion_tokens
  codex:
    inputTokens: input_tokens
    cachedInputTokens: cached_input_tokens
    outputTokens: output_tokens
    reasoningTokens: reasoning_output_tokens
  acp: { inputTokens: inputTokens, cachedInputTokens: cachedReadTokens, outputTokens: outputTokens }
dialects:
  # Claude Code's output format, which other vendors have taken up.
  stream-json:
    started:
      when: { type: system, subtype: init }
      emit: { type: session.started, sessionRef: $.session_id, model: $.model }
    text-delta:
      when: { type: stream_event, event.delta.type: text_delta, parent_tool_use_id: null }
      emit: { type: message, text: $.event.delta.text, delta: true }
    thinking-delta:
      when: { type: stream_event, event.delta.type: thinking_delta, parent_tool_use_id: null }
      emit: { type: reasoning, text: $.event.delta.thinking, delta: true }
    text:
      when: { type: assistant, parent_tool_use_id: null, error: null }
      each: $.message.content
      where: { type: text }
      emit: { type: message, id: $.message.id, text: $item.text }
    call:
      when: { type: assistant }
      each: $.message.content
      where: { type: tool_use }
      emit: { type: tool.call, id: $item.id, name: $item.name, input: $item.input, parentId: $.parent_tool_use_id }
    result:
      when: { type: user }
      each: $.message.content
      where: { type: tool_result }
      emit: { type: tool.result, id: $item.tool_use_id, output: $item.content, isError: $item.is_error }
    usage: { when: { type: assistant }, emit: { type: usage, from: $.message.usage, shape: anthropic } }
    finish:
      when: { type: [stream_event, assistant], parent_tool_use_id: null, error: null }
      unless: { event.delta.stop_reason: null, message.stop_reason: null }
      emit:
        type: finish
        reason:
          $lookup:
            - $first: [$.event.delta.stop_reason, $.message.stop_reason]
            - { max_tokens: output-limit, model_context_window_exceeded: output-limit, refusal: content-filter }
            - stop
    completed: { when: { type: result, is_error: false }, emit: { type: answer, text: $.result }, end: completed }
    failed:
      when: { type: result, is_error: true }
      emit: { type: error, message: { $first: [$.result, $.errors, $.error.message, $.error, $.subtype] } }
      end: failed
  # What specs/opencode/events.js tells of OpenCode and its forks.
  opencode-events:
    usage:
      when: &step { method: _reins/event, part.type: step-finish }
      emit:
        type: usage
        from: $.part.tokens
        shape: { inputTokens: [input, cache.read, cache.write], cachedInputTokens: cache.read, outputTokens: [output,
          reasoning] }
        reasoningTokens: { $lookup: [$.part.tokens.reasoning, { 0: unknown }, $.part.tokens.reasoning] }
        costUsd: { $lookup: [$.part.cost, { 0: unknown }, $.part.cost] }
    finish:
      when: *step
      emit:
        type: finish
        id: $.part.messageID
        reason: { $lookup: [$.part.reason,
          { stop: stop, tool-calls: stop, length: output-limit, content-filter: content-filter }, incomplete] }
    # A retry keeps the message's id.
    restart:
      when: { method: _reins/event, part.type: step-start }
      emit: { type: finish, id: $.part.messageID, reason: discarded }
    summary: { when: { info.summary: true }, emit: { type: finish, id: $.info.id, reason: summary } }
    dead-server:
      each: $.servers
      where: { value.status: [failed, needs_auth] }
      emit: { type: notice, message: { $text: ["The MCP server ", $item.key, " did not start. ", $item.value.error] } }
    failure:
      when: { method: _reins/event, error: $any }
      emit:
        type: error
        fatal: true
        message: { $first: [$.error.data.message, $.error.name] }
        status: $.error.data.statusCode
        kind: { $lookup: [$.error.name,
          { ContextOverflowError: context-length, ContentFilterError: content-filter, ProviderAuthError: auth }] }
    retry: { when: { status.type: retry }, emit: { type: error, message: $.status.message } }
transports:
  acp:
    options: { model: { turn: { model: "{model}" } }, resume: {}, images: {}, mcp: {} }
    permissions: { read-only: {}, edit: { session: { allow: [{ kind: edit }] } }, full: {} }
