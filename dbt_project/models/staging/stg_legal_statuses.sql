select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    legal_statuses.status
from {{ versions_of('legal_statuses') }}
{{ start_and_end('started_at', 'ended_at') }}
