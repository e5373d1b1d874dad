select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.entered_at') }},
    moments.change,
    referrals.team,
    referrals.source,
    referrals.service,
    referrals.priority,
    case when moments.change = -1 then referrals.discharge_reason end as discharge_reason
from {{ source('raw', 'referrals') }} as referrals
inner join {{ ref('stg_patient_keys') }} as keys on referrals.patient_id = keys.patient_id
{{ start_and_end('referred_at', 'discharged_at') }}
