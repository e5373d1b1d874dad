{# The week being built is replaced whole. Of the others, the latest eight stay, less any patient since withdrawn. #}
{% macro make_room_for_week() -%}
    {% if is_incremental() %}
        {% set week = "date '" ~ env_var('MHMODELS_BUILD_WEEK') ~ "'" %}
        delete from {{ this }} as kept
        where
            week = {{ week }}
            or week not in (select distinct week from {{ this }} where week != {{ week }} order by 1 desc limit 8)
            or not exists (
                select from {{ ref('stg_patients') }} as patients
                where patients.patient_id = kept.patient_id and not patients.is_withdrawn
            )
    {% endif %}
{%- endmacro %}

{# Postgres will not run the feature view in parallel, so dbt's threads each take a quarter of the patients. #}
{% macro week_part(part, week) -%}
    {{ config(materialized='table', unlogged=true) }}
    select * from {{ ref('patient_weeks') }}
    where week = date '{{ week }}' and patient_key % 4 = {{ part }}
        and patient_key not in (select patient_key from {{ ref('stg_patients') }} where is_withdrawn)
{%- endmacro %}
