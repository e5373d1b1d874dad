{# The week being built is replaced whole. Of the others, the latest eight stay, less any patient since withdrawn. #}
{% macro make_room_for_week() -%}
    {% if is_incremental() %}
        {% set week = "date '" ~ env_var('MHMODELS_BUILD_WEEK') ~ "'" %}
        delete from {{ this }} where week = {{ week }};
        delete from {{ this }} where week < (
            select min(week) from (select distinct week from {{ this }} order by 1 desc limit 8) as latest
        );
        delete from {{ this }} where (week, patient_id) in (
            select week, patient_id from {{ this }} as kept
            where not exists (
                select from {{ ref('stg_patients') }} as patients
                where patients.patient_id = kept.patient_id and not patients.is_withdrawn
            )
        )
    {% endif %}
{%- endmacro %}

{# Postgres will not run the feature view in parallel, so dbt's threads each take a quarter of the patients. #}
{% macro week_part(part, week) -%}
    {{ config(materialized='table', unlogged=true, post_hook='alter table {{ this }} set (autovacuum_enabled = false)') }}
    select * from {{ ref('patient_weeks') }}
    where week = date '{{ week }}' and patient_key % 4 = {{ part }}
        and patient_key not in (select patient_key from {{ ref('stg_patients') }} where is_withdrawn)
{%- endmacro %}

{% macro week_rows() -%}
    select
        *,
        (select max(builds.build_id) from {{ source('ops', 'builds') }} as builds) as build_id
    from (
        {%- for part in range(4) %}
        {{ 'union all' if not loop.first }} select * from {{ ref('week_part_' ~ part) }}
        {%- endfor %}
    ) as parts
{%- endmacro %}

{# dbt's own `append` would first copy the week's wide rows into a temporary table. #}
{% macro get_incremental_append_week_sql(arguments) -%}
    {{ get_incremental_append_sql(dict(arguments, temp_relation='(' ~ week_rows() ~ ') as week_rows')) }}
{%- endmacro %}
