# A server on PostgreSQL. docs/reference/deployment.md says how to start it.
name: checkrein

services:
  server:
    build: {context: .., dockerfile: server/Dockerfile}
    command: [--listen, "0.0.0.0:6767", --config, /config/checkrein.yaml]
    environment:
      CHECKREIN_ADMIN_TOKEN: ${CHECKREIN_ADMIN_TOKEN:?put it in server/.env}
      CHECKREIN_DATA_KEY: ${CHECKREIN_DATA_KEY:?put it in server/.env}
      # The database is on a network of these two containers alone.
      CHECKREIN_DATABASE_URL: postgres://checkrein:${POSTGRES_PASSWORD:?put it in server/.env}@database/checkrein?sslmode=disable
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    # A folder, since a mounted file stops following the host's once an editor replaces that.
    volumes: ["./config:/config:ro"]
    ports: ["127.0.0.1:6767:6767"]
    networks: [default, database]
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 35s
    restart: unless-stopped
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: checkrein
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in server/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, checkrein]
      interval: 2s
      retries: 30

networks:
  database: {internal: true}

volumes:
  database:
