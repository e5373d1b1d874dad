{{ config(
    schema='features',
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    full_refresh=false,
    persist_docs={'relation': true, 'columns': true},
    indexes=[{'columns': ['week', 'patient_id'], 'unique': true}],
    pre_hook='{{ make_room_for_week() }}'
) }}

-- depends_on: {{ ref('stg_patients') }}
with week_rows as (
    {% for part in range(4) %}
        {{ 'union all' if not loop.first }}
        select * from {{ ref('week_part_' ~ part) }}
    {% endfor %}
)

select
    *,
    (select max(builds.build_id) from {{ source('ops', 'builds') }} as builds) as build_id
from week_rows
