# The image in which container sandboxes run agents:
#
#   docker build -t localhost/checkrein-agents deploy
#
# Checkrein itself is not in it. A run mounts its own helper.

# Any Debian or Ubuntu image with Node 22.19 or later and npm on PATH.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

# What agents expect of a shell. Add a project's toolchain in an image built on this one.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git procps python3 ripgrep \
 && rm -rf /var/lib/apt/lists/*

# The releases that the packs were written for. Each is PROGRAM=PACKAGE@VERSION.
ARG AGENTS="kilo=@kilocode/cli@7.7.7 \
opencode=opencode-ai@1.19.5 \
claude=@anthropic-ai/claude-code@2.1.358 \
copilot=@github/copilot@1.0.102 \
pi=@earendil-works/pi-coding-agent@1.10.0 \
bun=bun@1.5.0 \
omp=@oh-my-pi/pi-coding-agent@18.2.3 \
gemini=@google/gemini-cli@0.72.0 \
codex=@openai/codex@0.177.3"

ENV PATH=/opt/agents/node_modules/.bin:${PATH}

# npm reports success even when it has left out a platform's package, so each program is run.
RUN set -eu; export HOME=/tmp/home; mkdir "$HOME"; \
    npm install --prefix /opt/agents --save-exact --no-audit --no-fund \
      $(for agent in $AGENTS; do echo "${agent#*=}"; done); \
    for agent in $AGENTS; do "${agent%%=*}" --version; done; \
    rm -rf /tmp/*
