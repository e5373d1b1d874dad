# mhmodels on Celery. Run docker/make-env first. Then `docker compose --profile cpu up`, or `--profile gpu` with a GPU.
name: mhmodels

x-mhmodels: &mhmodels
  build: {context: ., dockerfile: docker/Dockerfile}
  restart: unless-stopped
  init: true
  environment: &environment
    MHMODELS_DATABASE_URL: postgresql://mhmodels:${MHMODELS_DB_PASSWORD:?run docker/make-env}@postgres/mhmodels
    MHMODELS_INBOX: /inbox
    MHMODELS_DELIVERY: /delivery
    MHMODELS_ALERT_TO: ${MHMODELS_ALERT_TO:-}
    MHMODELS_ENCODER: ${MHMODELS_ENCODER:-}
    MHMODELS_SHARDS: ${MHMODELS_SHARDS:-}
    MHMODELS_KEEP_INBOX_WEEKS: ${MHMODELS_KEEP_INBOX_WEEKS:-}
    MHMODELS_KEEP_MODELS_WEEKS: ${MHMODELS_KEEP_MODELS_WEEKS:-}
    MHMODELS_QUOTE_NOTES: ${MHMODELS_QUOTE_NOTES:-}
    AIRFLOW_CONN_SMTP_DEFAULT: ${AIRFLOW_CONN_SMTP_DEFAULT:-}
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${AIRFLOW_DB_PASSWORD:?run docker/make-env}@postgres/airflow
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run docker/make-env}@redis/0
    AIRFLOW__CELERY__RESULT_BACKEND: redis://:${REDIS_PASSWORD}@redis/1
    AIRFLOW__API__HOST: 0.0.0.0
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET:?run docker/make-env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run docker/make-env}
  volumes:
    - models:/home/mhmodels/home/models
    - encoders:/home/mhmodels/encoders
    - seeds:/home/mhmodels/home/seeds
    - features:/home/mhmodels/home/features
    - tasks:/home/mhmodels/home/tasks
  depends_on:
    redis: {condition: service_healthy}
    prepare: {condition: service_completed_successfully}

x-health: &health {interval: 60s, timeout: 45s, retries: 3, start_period: 120s}

x-heavy-worker: &heavy-worker
  <<: *mhmodels
  command: airflow celery worker --queues gpu --concurrency 1 --celery-hostname heavy@%h
  volumes:
    - models:/home/mhmodels/home/models
    - encoders:/home/mhmodels/encoders
    - seeds:/home/mhmodels/home/seeds
    - features:/home/mhmodels/home/features
    - tasks:/home/mhmodels/home/tasks
    - coding:/home/mhmodels/home/coding
  healthcheck:
    <<: *health
    test: celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --destination "heavy@$$(hostname)"

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    shm_size: 1g
    # A failed statement, its message and its details can all quote patient data.
    command: >-
      -c shared_buffers=512MB -c max_wal_size=4GB
      -c log_min_messages=log -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-env}
      MHMODELS_DB_PASSWORD: ${MHMODELS_DB_PASSWORD}
      AIRFLOW_DB_PASSWORD: ${AIRFLOW_DB_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./docker/databases.sh:/docker-entrypoint-initdb.d/databases.sh:ro
    healthcheck: {test: pg_isready --host 127.0.0.1, interval: 5s, retries: 30}

  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    command: [sh, -c, 'echo "requirepass $$REDISCLI_AUTH" | redis-server -']
    healthcheck: {test: redis-cli ping | grep -q PONG, interval: 5s, retries: 30}

  prepare:
    <<: *mhmodels
    command: up --prepare-only
    restart: "no"
    volumes: ["airflow:/home/mhmodels/home/airflow"]
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *mhmodels
    command: airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["airflow:/home/mhmodels/home/airflow"]
    healthcheck:
      <<: *health
      test: python -c "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"

  scheduler:
    <<: *mhmodels
    command: airflow scheduler
    healthcheck: {<<: *health, test: mhmodels airflow jobs check --job-type SchedulerJob --local}

  dag-processor:
    <<: *mhmodels
    command: airflow dag-processor
    healthcheck: {<<: *health, test: mhmodels airflow jobs check --job-type DagProcessorJob --local}

  worker:
    <<: *mhmodels
    command: airflow celery worker --queues default --concurrency 3 --celery-hostname light@%h
    volumes:
      - models:/home/mhmodels/home/models
      - encoders:/home/mhmodels/encoders
      - seeds:/home/mhmodels/home/seeds
      - features:/home/mhmodels/home/features
      - tasks:/home/mhmodels/home/tasks
      - teams:/home/mhmodels/home/teams
      - coding:/home/mhmodels/home/coding
      - ${INBOX:-./inbox}:/inbox
      - ${DELIVERY:-./delivery}:/delivery
    healthcheck:
      <<: *health
      test: celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --destination "light@$$(hostname)"

  cpu-worker:
    <<: *heavy-worker
    profiles: [cpu]

  gpu-worker:
    <<: *heavy-worker
    profiles: [gpu]
    build:
      context: .
      dockerfile: docker/Dockerfile
      args: {TORCH_INDEX: "https://pypi.org/simple"}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes: {postgres: {}, airflow: {}, models: {}, encoders: {}, seeds: {}, features: {}, tasks: {}, teams: {}, coding: {}}
