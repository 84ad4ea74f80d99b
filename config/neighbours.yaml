# yaml-language-server: $schema=agent.schema.json
# Codex on a service that builds against two other repositories, at the revisions that a superproject pins.
apiVersion: taimen.ai/v1
kind: Agent
key: service-coder
spec:
  displayName: Service coder
  identity:
    kind: agent
    permissions:
      - sessions.open
      - tasks.read
      - tasks.write
      - tasks.claim
      - task_types.read
      - artifacts.read
      - artifacts.write
      - events.read
      - skills.execute
  executor:
    kind: codex
    instructions: |
      Read other services' contracts from their code beside your copy, and do not edit them.
    params:
      sandbox: workspace-write
  workingCopy:
    repository: https://git.example.com/acme/service.git
    superproject: https://git.example.com/acme/platform.git
    neighbours:
      auth-sdk: https://git.example.com/acme/auth-sdk.git
      memory-service: https://git.example.com/acme/memory-service.git
    checks: true
  skills:
    local: [git.merge@1]
  placement:
    requires: [pool=agents]
    secrets: [openai-api-key]
    resources: { cpus: 4, memoryMb: 8192 }
    replicas: 3
