# docs/deploy.md says how to use this. The settings come from a file named .env beside it.
name: diabetesapp

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # it rotates its files

x-product: &product
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  networks: [default, private]
  volumes: ["home:/app/home"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment:
    PUBLIC_URL: https://${DOMAIN:?set it in .env, such as check.example.org}
    SECRET_KEY: ${SECRET_KEY:?set it in .env}
    DATABASE_URL: postgresql://diabetesapp:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/diabetesapp
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    EMAIL_URL: "${EMAIL_URL:-}"
    EMAIL_FROM: "${EMAIL_FROM:-}"
    API_CALLS_PER_MINUTE: "${API_CALLS_PER_MINUTE:-}"
    FORMS_PER_ADDRESS: "${FORMS_PER_ADDRESS:-}"
    IDLE_MINUTES: "${IDLE_MINUTES:-}"

x-patience: &patience
  interval: 30s
  timeout: 20s
  start_period: 2m

services:
  proxy:
    <<: *service
    image: caddy:2
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    environment:
      DOMAIN: ${DOMAIN:?set it in .env, such as check.example.org}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  web:
    <<: *product
    command: [diabetesapp, web, --bind, "0.0.0.0:8000"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/ready/')"]

  scoring:
    <<: *product
    command: [diabetesapp, worker, --queue, scoring]
    deploy:
      replicas: ${SCORING_WORKERS:-2}
    healthcheck:
      <<: *patience
      test: [CMD, diabetesapp, status, --worker, scoring]

  training:
    <<: *product
    command: [diabetesapp, worker, --queue, training]
    healthcheck:
      <<: *patience
      test: [CMD, diabetesapp, status, --worker, training]

  postgres:
    <<: *service
    image: postgres:17
    # Its log would otherwise quote a failed statement and its row.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: diabetesapp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    networks: [private]
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, diabetesapp]
      interval: 5s
      start_period: 2m

  redis:
    <<: *service
    image: redis:7
    # It keeps nothing: every job is a row in PostgreSQL.
    command: [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    networks: [private]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

networks:
  private: {internal: true}

volumes:
  certificates:
  database:
  home:
