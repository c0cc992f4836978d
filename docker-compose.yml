# Put NSTAR_API_KEYS and POSTGRES_PASSWORD in .env, then: docker compose up --scale worker=2
# Every other NSTAR_ and AWS_ variable in .env reaches the API and the workers too.
name: nstar

x-nstar: &nstar
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]
  volumes: ["data:/data"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-settings: &settings
  NSTAR_DATA_DIR: /data
  NSTAR_DATABASE_URL: ${NSTAR_DATABASE_URL:-postgresql://nstar@postgres/nstar}
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env, such as the output of openssl rand -hex 24}
  NSTAR_BROKER_URL: ${NSTAR_BROKER_URL:-redis://redis:6379/0}
  NSTAR_ALLOWED_URLS: ${NSTAR_ALLOWED_URLS:-}

services:
  api:
    <<: *nstar
    command: [nstar, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      NSTAR_API_KEYS: ${NSTAR_API_KEYS:?set NSTAR_API_KEYS in .env, such as the output of openssl rand -hex 24}
      NSTAR_WEBHOOK_SECRET: ${NSTAR_WEBHOOK_SECRET:-}
    ports: ["${NSTAR_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *nstar
    command: [nstar, worker]
    environment:
      <<: *settings
      NSTAR_CORES: ${NSTAR_CORES:-}
      NSTAR_API_KEYS: ""
      NSTAR_WEBHOOK_SECRET: ""
    healthcheck:
      test: [CMD, nstar, worker, --check]
      interval: 30s
      timeout: 20s
      start_period: 30s

  # Messages only wake workers, and the database holds the work, so Redis keeps nothing on disk.
  redis:
    image: redis:7.4-alpine
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: nstar
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nstar]
      interval: 5s

volumes:
  data:
  postgres:
