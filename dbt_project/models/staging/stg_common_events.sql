select
    events.*,
    codes.code_id
from {{ ref('stg_events') }} as events
inner join {{ source('ops', 'common_codes') }} as codes on events.code = codes.code
