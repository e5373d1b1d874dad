{#
    A history has one row for each patient and, for each signal, an array of its facts in the order of their dates.
    A fact is one number, its packed_date: event_day in the high bits and known_week in the low ones. A binary search counts
    the facts before any Monday. Only in `pending`, the weeks in which some fact had happened and was not yet known,
    must the operators look at the facts one by one.
#}

{% macro packed_date(day, known_week=0) -%}
    ((({{ day }})::bigint << 20) + {{ known_week }})
{%- endmacro %}

{% macro event_day_of(packed_date) -%}
    ({{ packed_date }} >> 20)::integer
{%- endmacro %}

{% macro known_week_of(packed_date) -%}
    ({{ packed_date }} & 1048575)
{%- endmacro %}


{# `signals` maps each array of packed_dates to the facts that it holds. `values` maps arrays that run beside one of those. #}
{% macro history(facts, signals, values={}, repeat=none) -%}
select
    patient_key,
    {%- for name, rows in signals.items() %}
    array_agg(packed_date) filter (where {{ rows }}) as {{ name }},
    {%- endfor %}
    {%- for name, (rows, value) in values.items() %}
    array_agg({{ name }}) filter (where {{ rows }}) as {{ name }},
    {%- endfor %}
    {#- Whichever fact was the earliest known in any week is among these. #}
    array_agg(packed_date) filter (where known_week > event_week) || min(packed_date) filter (where known_week = event_week) as earliest,
    range_agg(int4range(event_week, known_week)) filter (where known_week > event_week) as pending
from (
    select
        *,
        {#- Of facts with the same time, the highest value known so far stands, and a blank is lowest. #}
        {%- for name, (rows, value) in values.items() %}
        max({{ value }}) filter (where {{ rows }}) over same_time as {{ name }},
        {%- endfor %}
        {{ packed_date('event_day', 'known_week') }} as packed_date
    from {{ facts }}
    {%- if values %}
    window same_time as (partition by patient_key, recency order by known_week)
    order by patient_key, recency, known_week
    {%- else %}
    order by patient_key, event_day
    {%- endif %}
) as facts
{%- if repeat %}
cross join lateral generate_series(1, {{ repeat }}) as repeats
{%- endif %}
group by patient_key
{%- endmacro %}


{# For the feature view: a patient's history, with each array fetched and decompressed once and not once a week. #}
{% macro unpacked(history, source, arrays) -%}
    left join lateral (
        select
            {%- for name in arrays %}
            array_cat({{ name }}, null) as {{ name }},
            {%- endfor %}
            pending as {{ source }}_pending
        from {{ history }}
        where patient_key = cohort.patient_key
        offset 0
    ) as {{ source }} on true
{%- endmacro %}


{# For the feature view: the highest packed_date that is dated more than this many weeks before the Monday. #}
{% macro bound(weeks) -%}
    {{ packed_date('(week_number - ' ~ weeks ~ ') * 7') }} - 1 as before_{{ weeks }}
{%- endmacro %}

{# For the feature view: null unless a fact is pending. Every fact that is has a higher packed_date than this. #}
{% macro pending_bound(source) -%}
    case when {{ source }}_pending @> week_number then (
        select {{ packed_date('(lower(weeks) - 1) * 7') }} - 1 from unnest({{ source }}_pending) as weeks where weeks @> week_number
    ) end as {{ source }}_settled
{%- endmacro %}
