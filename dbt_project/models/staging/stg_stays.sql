-- The admissions that count as crises. A planned stay, or one on a ward that the trust leaves out, gives no days.
select
    keys.patient_key,
    {{ dated('admitted_at') }},
    admissions.ward,
    admissions.observation_level,
    case
        when admissions.discharged_at is not null then {{ day_number('greatest(admitted_at, discharged_at)') }}
    end as end_day,
    case
        when admissions.discharged_at is not null
            then {{ week_after('greatest(admitted_at, discharged_at, ' ~ end_known_from() ~ ')') }}
    end as end_known_week
from {{ versions_of('admissions') }}
left join {{ ref('wards') }} as wards on admissions.ward = wards.ward
where admissions.planned is not true and coalesce(wards.is_crisis, true)
