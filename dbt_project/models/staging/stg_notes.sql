select
    keys.patient_key,
    notes.text_hash,
    {{ dated('written_at') }}
from {{ versions_of('notes') }}
