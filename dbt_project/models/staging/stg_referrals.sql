select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    -- When the row's first version with this start or end was recorded.
    {{ week_after('greatest(moments.event_at, recorded_at, case when moments.change = -1 then end_recorded_at end)') }}
        as recorded_week,
    referrals.team,
    referrals.source,
    referrals.service,
    referrals.priority,
    case when moments.change = -1 then referrals.discharge_reason end as discharge_reason
from {{ versions_of('referrals') }}
{{ start_and_end('referred_at', 'discharged_at') }}
