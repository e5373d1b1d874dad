{{ config(materialized='incremental', incremental_strategy='replace_all', post_hook='{{ analyze_keys() }}') }}

with span as (
    select
        least(min(first_crisis_week), min(lower(scored)), max(last_week)) as first_week,
        max(last_week) as last_week
    from {{ ref('cohort') }}
)

select
    numbers.week_number,
    {{ monday('week_number') }} as week,
    numbers.week_number = span.last_week as is_latest
from span
cross join lateral generate_series(span.first_week, span.last_week) as numbers (week_number)
