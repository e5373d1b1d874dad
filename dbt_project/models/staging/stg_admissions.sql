select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    admissions.ward,
    admissions.observation_level,
    admissions.planned is true as is_planned
from {{ versions_of('admissions') }}
{{ start_and_end('admitted_at', 'discharged_at') }}
