# The runner with an adapter of your own.
ARG RUNNER_IMAGE=control-plane-agent
FROM ${RUNNER_IMAGE}
COPY greeter.mjs /opt/cpa/plugins/
ENV CONTROL_PLANE_AGENT_PLUGINS=/opt/cpa/plugins/greeter.mjs \
  CONTROL_PLANE_AGENT_ADAPTER=greeter
