select
    keys.patient_key,
    {{ dated('updated_at') }}
from {{ source('raw', 'crisis_plans') }} as crisis_plans
inner join {{ ref('stg_patient_keys') }} as keys on crisis_plans.patient_id = keys.patient_id
