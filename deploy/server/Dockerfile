# The server's image. Build it in an unpacked release archive:
#
#   docker build -t localhost/checkrein -f server/Dockerfile .

# Any image with curl, certificate authorities, and a C library as new as the binary's.
ARG BASE=buildpack-deps:trixie-curl
FROM ${BASE}

COPY checkrein checkrein-hook /usr/bin/
COPY LICENSE THIRD-PARTY-LICENSES /usr/share/doc/checkrein/
RUN mkdir /data && chown 65532:65532 /data
USER 65532:65532
ENV HOME=/data
VOLUME /data
EXPOSE 6767
HEALTHCHECK --interval=10s --start-period=60s \
  CMD curl -fsS http://127.0.0.1:6767/readyz || curl -fsSk https://127.0.0.1:6767/readyz
ENTRYPOINT ["checkrein", "serve", "--data-dir", "/data"]
CMD ["--listen", "0.0.0.0:6767"]
