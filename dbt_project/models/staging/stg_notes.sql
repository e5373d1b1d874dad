select
    keys.patient_key,
    notes.text_hash,
    {{ dated('written_at') }}
from {{ source('raw', 'notes') }} as notes
inner join {{ ref('stg_patient_keys') }} as keys on notes.patient_id = keys.patient_id
