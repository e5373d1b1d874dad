select
    min(as_of) as as_of,
    {{ week_after('min(as_of)') }} - 1 as last_week
from {{ source('ops', 'cutoffs') }}
where table_name in ('crisis_events', 'admissions')
