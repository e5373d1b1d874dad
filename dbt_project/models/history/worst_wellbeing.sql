with assessments as (
    select * from {{ to_build(ref('stg_wellbeing_assessments')) }} as changed
),

updates as (
    {{ update_weeks('assessments') }}
)

select
    updates.patient_key,
    updates.week * 7 - 1 as event_day,
    updates.week as event_week,
    updates.week as known_week,
    null::integer as until_week,
    {% for factor in ['emotional', 'personal', 'social', 'severe_disturbance'] %}
        max(assessments.{{ factor }}) as {{ factor }},
    {% endfor %}
    updates.week as recency
from updates
left join assessments on {{ is_known_at_update('assessments') }}
group by updates.patient_key, updates.week
