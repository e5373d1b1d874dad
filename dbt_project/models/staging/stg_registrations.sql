select
    keys.patient_key,
    {{ dated('registered_at', 'known_from') }}
from {{ versions_of('patients') }}
where patients.registered_at is not null
