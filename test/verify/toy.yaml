id: toy
name: Toy
binary: toy
home: { default: "~" }
errors: [{ match: who are you, kind: auth }, { match: no such conversation, kind: session-not-found }]
transports:
  cli:
    options:
      resume: { args: [--session, "{resume}"] }
      baseUrl: { env: { TOY_URL: "{baseUrl}" } }
    permissions:
      none: { enforcedBy: vendor, args: [--tools, nothing] }
      read-only: { enforcedBy: vendor, args: [--tools, read] }
      edit: { enforcedBy: vendor, args: [--tools, "read,write", --confine, .] }
      full: { args: [--tools, "read,write,shell"] }
    stream:
      rules:
        - { when: { type: start }, emit: { type: session.started, sessionRef: $.id } }
        - { when: { type: call }, emit: { type: tool.call, id: $.id, name: $.name } }
        - { when: { type: result }, emit: { type: tool.result, id: $.id, output: $.output, isError: $.failed } }
        - {
            when: { type: usage },
            emit: { type: usage, inputTokens: $.prompt_tokens, outputTokens: $.completion_tokens },
          }
        - { when: { type: done }, emit: { type: answer, text: $.text }, end: completed }
        - when: { type: done }
          emit: { type: finish, reason: { $lookup: [$.why, { length: output-limit, content_filter: content-filter }] } }
        - { when: { type: failure }, emit: { type: error, message: $.reason, status: $.status }, end: failed }
verify:
  read: { name: read, input: { path: "{path}" } }
  write: { name: write, input: { path: "{path}" } }
  shell: { name: shell, input: { command: "{command}" } }
