select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    events.occurred_at as recency,
    events.code,
    events.value
from {{ versions_of('events') }}
{{ start_and_end('occurred_at', 'ended_at') }}
