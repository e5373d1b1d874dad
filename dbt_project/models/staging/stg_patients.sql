{{ config(materialized='incremental', incremental_strategy='replace_all', post_hook='{{ analyze_keys() }}') }}
{% set attributes = ['birth_date', 'sex', 'ethnicity', 'marital_status', 'left_at'] %}

with versions as (
    select
        keys.patient_key,
        keys.survivor_id,
        patients.*,
        {{ week_after('patients.known_until') }} as until_week,
        keys.survivor_id = patients.patient_id as is_survivor,
        patients.known_until is not distinct from first_value(patients.known_until) over by_time as is_latest
    from {{ versions_of('patients') }}
    window by_time as (partition by patients.patient_id order by patients.known_until desc nulls first)
)

select
    patient_key,
    survivor_id as patient_id,
    min(died_at) filter (where is_latest) as died_at,
    -- The outcomes of a withdrawn patient are unknown, so nothing learns from them.
    coalesce(bool_or(opted_out) filter (where is_latest), false) or bool_and(known_until is not null) as opted_out,
    bool_and(known_until is not null) as is_withdrawn,
    {% for name in attributes %}
        min({{ name }}) filter (where is_survivor and is_latest) as {{ name }},
        array_agg({{ name }} order by known_until) filter (where is_survivor) as {{ name }}_versions,
    {% endfor %}
    coalesce(
        array_agg(until_week order by known_until) filter (where is_survivor and not is_latest), '{}'
    ) as edit_weeks
from versions
group by 1, 2
