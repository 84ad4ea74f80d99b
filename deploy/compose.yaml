# A server, PostgreSQL and two runners on one machine. The variables are explained in compose.env.example.
name: cpa

x-image: &image
  image: ${CPA_IMAGE:-control-plane-agent}
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-runner: &runner
  <<: *image
  command: [run]
  depends_on:
    server: { condition: service_healthy }
  # The drain, and then time to save and push what is unfinished.
  stop_grace_period: 36m
  environment:
    CONTROL_PLANE_SERVER: http://server:8787
    CONTROL_PLANE_AGENT_CONFIG: env
    CONTROL_PLANE_AGENT_REPO: ${CPA_REPO:?set it to the HTTPS address of the repository}
    CONTROL_PLANE_AGENT_ADAPTER: claude-code
    CONTROL_PLANE_AGENT_CHECKS: 'on'
    CONTROL_PLANE_AGENT_DRAIN_SECONDS: '1800'
    CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: git.merge@1
    FORGE_HOST: ${FORGE_HOST:-github.com}
  secrets:
    - { source: runner-key, target: api-key }
    - { source: forge-token, target: github-token }
    - anthropic-api-key

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cpa
      POSTGRES_PASSWORD: ${CPA_DATABASE_PASSWORD:?set it to letters and digits}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cpa]
      interval: 5s
    networks: [storage]
    volumes: ['database:/var/lib/postgresql/data']

  server:
    <<: *image
    command: [serve, --repo, '${CPA_REPO}']
    depends_on:
      database: { condition: service_healthy }
    environment:
      CONTROL_PLANE_DATABASE_URL: postgres://cpa:${CPA_DATABASE_PASSWORD}@database/cpa
      CONTROL_PLANE_PUBLIC_URL: ${CPA_PUBLIC_URL:-http://localhost:8787}
      CONTROL_PLANE_RUNNER_KEY_FILE: /run/secrets/runner-key
      FORGE_HOST: ${FORGE_HOST:-github.com}
    secrets:
      - runner-key
      - { source: forge-token, target: github-token }
    networks: [default, storage]
    ports: ['127.0.0.1:8787:8787']
    volumes: ['server:/runner']

  # Each runner has a volume of its own. To add one, copy an entry and its volume.
  runner-1:
    <<: *runner
    volumes: ['runner-1:/runner']
  runner-2:
    <<: *runner
    volumes: ['runner-2:/runner']

networks:
  storage: { internal: true }

secrets:
  runner-key: { environment: CPA_RUNNER_KEY }
  forge-token: { environment: FORGE_TOKEN }
  anthropic-api-key: { environment: ANTHROPIC_API_KEY }

volumes:
  database:
  server:
  runner-1:
  runner-2:
