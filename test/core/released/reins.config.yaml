defaults:
  agent: acme
  env: { MODE: ci }
concurrency: 2
