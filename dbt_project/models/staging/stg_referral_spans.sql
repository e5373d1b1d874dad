select
    keys.patient_key,
    keys.survivor_id as patient_id,
    referrals.team,
    {{ dated('referred_at') }},
    {{ week_after('greatest(referred_at, recorded_at)') }} as recorded_week,
    case
        when referrals.discharged_at is not null
            then {{ week_after('greatest(referred_at, discharged_at, ' ~ end_known_from() ~ ')') }}
    end as end_known_week,
    case
        when referrals.discharged_at is not null
            then {{ week_after('greatest(referred_at, discharged_at, recorded_at, end_recorded_at)') }}
    end as end_recorded_week
from {{ versions_of('referrals') }}
