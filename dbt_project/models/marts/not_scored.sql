select
    calendar.week,
    cohort.patient_id,
    case
        when cohort.died_week <= calendar.week_number then 'died'
        when cohort.in_crisis @> calendar.week_number then 'in_crisis'
        when cohort.is_away @> calendar.week_number then 'left'
        when cohort.has_had_crisis @> calendar.week_number then 'under_91_days_known'
        else 'no_previous_crisis'
    end as reason
from {{ ref('cohort') }} as cohort
cross join {{ ref('calendar') }} as calendar
where not cohort.scored @> calendar.week_number and not cohort.is_withdrawn
