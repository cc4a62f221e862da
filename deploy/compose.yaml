# POSTGRES_PASSWORD=… docker compose --file deploy/compose.yaml up
name: feedloom
services:
  feedloom:
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      DATABASE_URL: postgres://feedloom@postgres/feedloom
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
      FEEDLOOM_ADMIN_TOKEN: ${FEEDLOOM_ADMIN_TOKEN:-}
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: feedloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, feedloom]
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  database:
