# yaml-language-server: $schema=agent.schema.json
# One agent for several repositories. Each task names its own:
#   cpa task add "Add retries" --agent platform-coder --repo sdk
apiVersion: taimen.ai/v1
kind: Agent
key: platform-coder
spec:
  displayName: Platform coder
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
  workingCopy:
    repositoryField: repository
    superproject: platform
    checks: true
    repositories:
      platform:
        url: https://git.example.com/acme/platform.git
      service:
        url: https://git.example.com/acme/service.git
        baseRef: develop
      auth-sdk:
        url: https://git.example.com/acme/auth-sdk.git
        aliases: [sdk]
  skills:
    local: [git.merge@1]
  placement:
    secrets: [claude-oauth-token]
    replicas: 2
