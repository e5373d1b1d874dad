select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.entered_at') }},
    moments.change,
    legal_statuses.status
from {{ source('raw', 'legal_statuses') }} as legal_statuses
inner join {{ ref('stg_patient_keys') }} as keys on legal_statuses.patient_id = keys.patient_id
{{ start_and_end('started_at', 'ended_at') }}
