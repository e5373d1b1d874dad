select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.entered_at') }},
    moments.change,
    admissions.ward,
    admissions.observation_level,
    admissions.planned is true as is_planned
from {{ source('raw', 'admissions') }} as admissions
inner join {{ ref('stg_patient_keys') }} as keys on admissions.patient_id = keys.patient_id
{{ start_and_end('admitted_at', 'discharged_at') }}
