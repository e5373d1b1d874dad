select
    keys.patient_key,
    {{ dated('occurred_at') }},
    crisis_events.kind,
    coalesce(crisis_events.severity, kinds.severity) as severity,
    coalesce(kinds.is_crisis, true) as is_crisis
from {{ source('raw', 'crisis_events') }} as crisis_events
inner join {{ ref('stg_patient_keys') }} as keys on crisis_events.patient_id = keys.patient_id
left join {{ ref('crisis_kinds') }} as kinds on crisis_events.kind = kinds.kind
