# yaml-language-server: $schema=agent.schema.json
# Claude Code on one repository. Try it with:
#   REPO_URL=https://github.com/example/service.git cpa up --agent config/coder.yaml
apiVersion: taimen.ai/v1
kind: Agent
key: coder
spec:
  displayName: Coder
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
    kind: claude-code
    instructions: |
      Keep each change small, and add a test for it.
    params:
      timeoutSeconds: 3600
  workingCopy:
    repository: ${REPO_URL}
    checks: true
  skills:
    local: [git.merge@1]
  placement:
    secrets: [claude-oauth-token]
    resources: { cpus: 2, memoryMb: 4096 }
    drainSeconds: 3600
