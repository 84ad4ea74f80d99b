ARG BASE_IMAGE=node:26-slim
ARG UV_IMAGE=ghcr.io/astral-sh/uv:0.12

FROM ${UV_IMAGE} AS uv

FROM ${BASE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && mkdir /package && mv package.json dist config node_modules /package/

FROM ${BASE_IMAGE}
# Home is a link into the volume, so that the agent CLIs' sessions and logins outlive the container.
# Any user may write to a new volume, and git trusts a mounted checkout whoever seems to own it: both serve `--user`.
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    bubblewrap ca-certificates curl git git-lfs make openssh-client python3 tini \
  && rm -rf /var/lib/apt/lists/* \
  && groupadd --gid 10001 runner \
  && useradd --uid 10001 --gid 10001 --home-dir /home/runner --no-create-home --no-log-init runner \
  && install -d -m 1777 -o runner -g runner /runner /runner/home \
  && ln -s ../runner/home /home/runner \
  && ln -s cpa /usr/local/bin/control-plane-agent \
  && git config --system safe.directory '*'

COPY --from=uv /uv /uvx /usr/local/bin/
# It gives pnpm and yarn, in the version that a project names. `--force` replaces a base image's own yarn.
RUN npm install --global --force --cache /tmp/npm corepack && corepack enable && rm -rf /tmp/npm

# npm packages, separated by spaces: @anthropic-ai/claude-code, @openai/codex, opencode-ai. Empty for none.
ARG AGENT_CLIS=@anthropic-ai/claude-code
RUN [ -z "$AGENT_CLIS" ] || { \
    npm install --global --cache /tmp/npm --allow-scripts=@anthropic-ai/claude-code,opencode-ai $AGENT_CLIS \
    && rm -rf /tmp/npm; }

# A plugin anywhere under /opt/cpa can import `control-plane-agent/plugin`.
COPY --from=build /package /opt/cpa/node_modules/control-plane-agent
COPY deploy/image/ /usr/local/bin/

ENV HOME=/home/runner \
  CONTROL_PLANE_DATA_DIR=/runner/data \
  CONTROL_PLANE_AGENT_HOST=0.0.0.0
USER 10001:10001
WORKDIR /runner
VOLUME /runner
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["cpa-healthcheck"]
ENTRYPOINT ["tini", "--", "cpa"]
