#!/bin/sh
# Postgres runs this once, on an empty volume. Neither owner is a superuser.
set -eu
psql --username postgres --set ON_ERROR_STOP=1 <<'SQL'
\getenv ours MHMODELS_DB_PASSWORD
\getenv airflows AIRFLOW_DB_PASSWORD
create role mhmodels login password :'ours';
create database mhmodels owner mhmodels;
create role airflow login password :'airflows';
create database airflow owner airflow;
revoke connect on database airflow from public;
SQL
