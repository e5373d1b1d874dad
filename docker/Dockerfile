# One image for every Airflow service and worker. Build it from the project's root.
FROM python:3.14-trixie AS gensim
COPY scripts/install-gensim ./
RUN ./install-gensim python /wheels

FROM python:3.14-slim-trixie

# pg_dump and pg_restore, for `backup` and `restore`. Debian keeps one version, so there is none to pin.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 mhmodels \
    && install -d -o mhmodels -m 700 /home/mhmodels/home /home/mhmodels/home/models /home/mhmodels/home/teams \
        /home/mhmodels/home/coding /home/mhmodels/home/airflow /home/mhmodels/home/airflow/logs \
        /home/mhmodels/home/seeds /home/mhmodels/home/features /home/mhmodels/home/tasks /home/mhmodels/encoders

# The GPU worker sets this to PyPI, whose torch brings CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /opt/mhmodels
COPY requirements.lock ./
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" "$(grep -m1 '^torch==' requirements.lock)" \
    && pip install --no-cache-dir --no-deps --requirement requirements.lock
RUN --mount=from=gensim,source=/wheels,target=/wheels pip install --no-cache-dir --no-deps /wheels/gensim-*.whl
COPY pyproject.toml README.md ./
COPY dags dags
COPY dbt_project dbt_project
COPY mhmodels mhmodels
RUN pip install --no-cache-dir --no-deps .

USER 10001
WORKDIR /home/mhmodels
ENV MHMODELS_HOME=/home/mhmodels/home HF_HOME=/home/mhmodels/encoders
ENTRYPOINT ["mhmodels"]
