select
    cohorts.name as cohort,
    calendar.week,
    patients.patient_id,
    case
        when patients.died_week <= calendar.week_number then 'died'
        when patients.in_crisis @> calendar.week_number then 'in_crisis'
        when patients.is_away @> calendar.week_number then 'left'
        when cohorts.name = 'caseload' then 'no_recent_record'
        when patients.has_had_crisis @> calendar.week_number then 'under_91_days_known'
        else 'no_previous_crisis'
    end as reason
from {{ ref('cohort') }} as patients
cross join {{ ref('calendar') }} as calendar
cross join
    lateral (values ('caseload', patients.scored), ('relapse', patients.scored_for_relapse)) as cohorts (name, scored)
where not cohorts.scored @> calendar.week_number and not patients.is_withdrawn
