{#
    A history has one row for each patient and, for each signal, an array of its current facts in the order of their
    dates. A fact is one number, its packed date: event_day in the high bits and known_week in the low ones. A binary
    search counts the facts before any Monday. Only in `pending`, the weeks that knew something other than the
    current facts, must the operators look at the facts one by one.

    `superseded` has the facts since edited or withdrawn, of all the signals in one array. Each packs its signal's
    number, event_day, known_week and until_week. Signal 0 has every such fact.
#}

{% macro packed_date(day, known_week=0) -%}
    ((({{ day }})::bigint << 20) + {{ known_week }})
{%- endmacro %}

{% macro event_day_of(packed) -%}
    ({{ packed }} >> 20)::integer
{%- endmacro %}

{% macro known_week_of(packed) -%}
    ({{ packed }} & 1048575)
{%- endmacro %}

{% macro superseded_signal(packed) -%}
    ({{ packed }} >> 54)
{%- endmacro %}

{% macro superseded_weeks(packed) -%}
    ({{ packed }} >> 34 & 1048575)::integer as event_day,
    null::integer as event_week,
    ({{ packed }} >> 17 & 131071)::integer as known_week,
    ({{ packed }} & 131071)::integer as until_week
{%- endmacro %}

{# Each patient's weeks in which one of these facts became known, or stopped being so. #}
{% macro update_weeks(facts) -%}
    select distinct
        facts.patient_key,
        updates.week
    from {{ facts }} as facts
    inner join lateral (values (facts.known_week), (facts.until_week)) as updates (week) on updates.week is not null
{%- endmacro %}

{% macro is_known_at_update(facts) -%}
    updates.patient_key = {{ facts }}.patient_key
    and updates.week >= {{ facts }}.known_week
    and ({{ facts }}.until_week is null or updates.week < {{ facts }}.until_week)
{%- endmacro %}

{#
    `signals` maps each array of packed dates to the facts that it holds.
    `latest` maps further arrays to some facts and their values: see latest_values.
#}
{% macro history(facts, signals, latest={}, repeat=none, only=none) -%}
    {%- set rows %}
    select facts.* from {{ to_build(facts) }} as facts
    {%- if repeat %}
    cross join lateral generate_series(1, {{ repeat }}) as repeats
    {%- endif %}
    {%- if only %}
    where {{ only }}
    {%- endif %}
    {%- endset -%}
    {{ history_of(rows, signals, latest) }}
{%- endmacro %}

{#
    The same for many codes, where testing every fact against every signal would be slow. It makes a history of each
    patient and code, and sets those side by side. `arrays` gives each one's code and part.
    Code n has the signals 2n - 1, for its starts, and 2n for its ends.
#}
{% macro history_by_code(facts, arrays) -%}
    {%- set rows %}
    select (patient_key::bigint << 8) + code_id as patient_key, event_day, event_week, known_week, until_week, change,
        recency, value
    from {{ to_build(facts) }} as facts
    {%- endset -%}
with by_code as materialized (
    select (patient_key >> 8)::integer as patient, patient_key & 255 as code_id, *
    from ({{ history_of(
        rows,
        {'facts': 'change = 1', 'ends': 'change = -1'},
        {'updates': ['change = 1 and value is not null', {'latest': 'value::real'}]}
    ) }}) as histories
),

side_by_side as (
    select
        patient as patient_key,
        {%- for name, (code_id, part) in arrays.items() %}
        max({{ 'latest' if part == 'values' else part }}) filter (where code_id = {{ code_id }}) as {{ name }},
        {%- endfor %}
        range_agg(superseded_weeks) as superseded_weeks,
        range_agg(pending) as pending
    from by_code
    group by patient
),

renumbered as (
    select patient as patient_key, array_agg(packed order by packed) as superseded
    from by_code
    cross join unnest(superseded) as facts (fact)
    cross join lateral (select fact + ((2 * code_id - 2) << 54) as packed) as packing
    where {{ superseded_signal('fact') }} > 0
    group by patient
)

select * from side_by_side left join renumbered using (patient_key)
{%- endmacro %}

{% macro history_of(rows, signals, latest) -%}
with facts as not materialized (
    {{ rows }}
),

current_facts as (
    select
        patient_key,
        {%- for name, rows in signals.items() %}
        array_agg(packed) filter (where {{ rows }}) as {{ name }},
        {%- endfor %}
        {#- Whichever fact was the earliest known in any week is among these, or is superseded. #}
        array_agg(packed) filter (where known_week > event_week)
        || min(packed) filter (where known_week = event_week) as earliest,
        range_agg(int4range(event_week, known_week)) filter (where known_week > event_week) as pending
    from (
        select *, {{ packed_date('event_day', 'known_week') }} as packed from facts
        where until_week is null
        order by patient_key, event_day
    ) as ordered
    group by patient_key
),

superseded_facts as (
    select
        patient_key,
        array_agg(packed order by packed) as superseded,
        array_agg(distinct signal) as signals,
        range_agg(int4range(known_week, until_week)) filter (where signal = 0) as superseded_weeks
    from facts
    inner join lateral (
        values (0, true){% for rows in signals.values() %}, ({{ loop.index }}, {{ rows }}){% endfor %}
    ) as signals (signal, holds) on holds
    cross join lateral (
        select (signal::bigint << 54) + (event_day::bigint << 34) + (known_week::bigint << 17) + until_week as packed
    ) as packing
    where until_week > known_week
    group by patient_key
)

select
    patient_key,
    {%- for name in signals %}
    coalesce({{ name }}, case when {{ loop.index }} = any(signals) then '{}'::bigint[] end) as {{ name }},
    {%- endfor %}
    {%- for name, (rows, values) in latest.items() %}
    {{ name }},
    {%- for value in values %}
    {{ value }},
    {%- endfor %}
    {%- endfor %}
    earliest,
    superseded,
    superseded_weeks,
    coalesce(pending + superseded_weeks, pending, superseded_weeks) as pending
from current_facts
full join superseded_facts using (patient_key)
{%- for name, (rows, values) in latest.items() %}
left join ({{ latest_values(name, rows, values) }}) as {{ name }}_values using (patient_key)
{%- endfor %}
{%- endmacro %}

{#
    The latest fact in each week in which that changed. One array packs those weeks with the fact's event_day, and
    the arrays of its values run beside it. Of facts with the same time, the highest value stands, and a blank is lowest.
#}
{% macro latest_values(name, rows, values) -%}
    with candidates as (
        select
            patient_key, recency, event_day, known_week,
            {%- for column, value in values.items() %}
            {{ value }} as {{ column }},
            {%- endfor %}
            least(until_week, min(known_week) filter (where until_week is null) over later) as until_week
        from facts where {{ rows }}
        window later as (partition by patient_key order by recency desc groups between unbounded preceding and 1 preceding)
    ),

    shown as (
        select * from candidates where not isempty({{ weeks_between() }})
    ),

    ranked as (
        select
            updates.patient_key as key, updates.week, shown.*,
            rank() over (partition by updates.patient_key, updates.week order by shown.recency desc)
        from ({{ update_weeks('shown') }}) as updates
        left join shown on {{ is_known_at_update('shown') }}
    )

    select
        key as patient_key,
        {%- for column in values %}
        array_agg({{ column }}) as {{ column }},
        {%- endfor %}
        array_agg(packed) as {{ name }}
    from (
        select
            key,
            {%- for column in values %}
            max({{ column }}) as {{ column }},
            {%- endfor %}
            (week::bigint << 20) + coalesce(max(event_day), 0) as packed
        from ranked where rank = 1 group by key, week order by key, week
    ) as ordered
    group by key
{%- endmacro %}

{# For the feature view: a patient's history, with each array fetched and decompressed once and not once a week. #}
{% macro unpacked(history, source, arrays) -%}
    left join lateral (
        select
            {%- for name in arrays %}
            array_cat({{ name }}, null) as {{ name }},
            {%- endfor %}
            array_cat(superseded, null) as {{ source }}_superseded,
            superseded_weeks as {{ source }}_superseded_weeks,
            pending as {{ source }}_pending
        from {{ history }}
        where patient_key = cohort.patient_key
        offset 0
    ) as {{ source }} on true
{%- endmacro %}

{# For the feature view: the highest packed date that is more than this many weeks before the Monday. #}
{% macro bound(weeks) -%}
    {{ packed_date('(week_number - ' ~ weeks ~ ') * 7') }} - 1 as before_{{ weeks }}
{%- endmacro %}

{#
    For the feature view. `settled` is null unless the week is pending, and is lower than every fact not yet known.
    `then` has the superseded facts that the week knew, each as its signal's number and event_day.
#}
{% macro pending_bound(source) -%}
    case when {{ source }}_pending @> week_number then (
        select {{ packed_date('(lower(weeks) - 1) * 7') }} - 1 from unnest({{ source }}_pending) as weeks
        where weeks @> week_number
    ) end as {{ source }}_settled,
    case when {{ source }}_superseded_weeks @> week_number
        then derived.known_then({{ source }}_superseded, week_number)
    end as {{ source }}_then
{%- endmacro %}
