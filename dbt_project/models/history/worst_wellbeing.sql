{{ config(materialized='view') }}

select
    patient_key,
    known_week * 7 - 1 as event_day,
    known_week as event_week,
    known_week,
    {% for factor in ['emotional', 'personal', 'social', 'severe_disturbance'] %}
        max({{ factor }}) over so_far as {{ factor }},
    {% endfor %}
    known_week as recency
from {{ ref('stg_wellbeing_assessments') }}
window so_far as (partition by patient_key order by known_week)
