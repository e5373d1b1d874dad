select
    keys.patient_key,
    {{ dated('updated_at') }}
from {{ versions_of('crisis_plans') }}
