{% set named = ['psychotic', 'organic', 'personality', 'mood', 'substance', 'neurotic'] %}
{% set others = 'behavioural,learning_disability,developmental,childhood_onset,unspecified' %}

with diagnosed as (
    select
        patient_key,
        {% for name in named %}
            min(known_week) filter (where '{{ name }}' = any(diagnosis_groups)) as {{ name }},
        {% endfor %}
        min(known_week) filter (where diagnosis_groups && string_to_array('{{ others }}', ',')) as other
    from {{ ref('stg_diagnoses') }}
    where until_week is null
    group by 1
)

select
    calendar.week,
    cohort.patient_key,
    coalesce(cohort.sex, 'not recorded') as sex,
    coalesce(cohort.ethnicity, 'not recorded') as ethnicity,
    coalesce(cohort.marital_status, 'not recorded') as marital_status,
    case
        when cohort.birth_date is null then 'not recorded'
        when cohort.birth_date > aged.until - interval '18 years' then '0 to 17'
        when cohort.birth_date > aged.until - interval '34 years' then '18 to 33'
        when cohort.birth_date > aged.until - interval '65 years' then '34 to 64'
        else '65 and over'
    end as age,
    case
        {% for name in named + ['other'] %}
            when diagnosed.{{ name }} <= calendar.week_number then '{{ name }}'
        {% endfor %}
        else 'not recorded'
    end as diagnosis
from {{ ref('cohort') }} as cohort
cross join {{ ref('calendar') }} as calendar
cross join
    lateral (
        values (calendar.week - 7 * greatest(calendar.week_number - cohort.died_week, 0))
    ) as aged (until) -- the dead grow no older
left join diagnosed on cohort.patient_key = diagnosed.patient_key
