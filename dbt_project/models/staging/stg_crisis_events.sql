select
    keys.patient_key,
    {{ dated('occurred_at') }},
    crisis_events.kind,
    coalesce(crisis_events.severity, kinds.severity) as severity,
    coalesce(kinds.is_crisis, true) as is_crisis
from {{ versions_of('crisis_events') }}
left join {{ ref('crisis_kinds') }} as kinds on crisis_events.kind = kinds.kind
