select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    referrals.team,
    referrals.source,
    referrals.service,
    referrals.priority,
    case when moments.change = -1 then referrals.discharge_reason end as discharge_reason
from {{ versions_of('referrals') }}
{{ start_and_end('referred_at', 'discharged_at') }}
