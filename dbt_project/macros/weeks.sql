{#
    Days and weeks are counted from 0001-01-01, a Monday, so that no rule depends on a time zone or on ISO years.
    Each version of a row has three weeks:
      event_week  the first Monday after its own date;
      known_week  the first Monday after it had both happened and become known;
      until_week  the first Monday after its next version, or its withdrawal, became known. Null if it is current.
#}

{% macro day_number(moment) -%}
    (({{ moment }})::date - date '0001-01-01')
{%- endmacro %}

{% macro week_after(moment) -%}
    ({{ day_number(moment) }} / 7 + 1)
{%- endmacro %}

{% macro monday(week_number) -%}
    (date '0001-01-01' + 7 * ({{ week_number }}))
{%- endmacro %}

{# Every version of a raw table's rows, with the key of its patient. #}
{% macro versions_of(table) -%}
    (
        select
            *,
            null::timestamp as known_until
        from {{ source('raw', table) }}
        union all
        select * from {{ source('versions', table) }}
    ) as {{ table }}
    inner join {{ ref('stg_patient_keys') }} as keys on {{ table }}.patient_id = keys.patient_id
{%- endmacro %}

{% macro dated(event_at, known_from='coalesce(known_from, recorded_at)') -%}
    {{ day_number(event_at) }} as event_day,
    {{ week_after(event_at) }} as event_week,
    {{ week_after('greatest(' ~ event_at ~ ', ' ~ known_from ~ ')') }} as known_week,
    {{ week_after('known_until') }} as until_week
{%- endmacro %}

{% macro end_known_from() -%}
    greatest(coalesce(known_from, recorded_at), coalesce(end_known_from, end_recorded_at))
{%- endmacro %}

{# Joins a row to its start (change 1) and, if it has one, its end (change -1). An end is never before its start. #}
{% macro start_and_end(started_at, ended_at) -%}
    inner join lateral (
        values
            (1, {{ started_at }}, coalesce(known_from, recorded_at)),
            (-1, greatest({{ started_at }}, {{ ended_at }}), {{ end_known_from() }})
    ) as moments (change, event_at, since) on moments.change = 1 or {{ ended_at }} is not null
{%- endmacro %}

{# The weeks from one until before another, which may be null for "ever after", or too early to leave any. #}
{% macro weeks_between(first='known_week', until='until_week') -%}
    int4range({{ first }}, case when {{ until }} < {{ first }} then {{ first }} else {{ until }} end)
{%- endmacro %}

{# The days of one week as seven bits, Monday lowest, so that a day which two rows cover counts once. #}
{% macro days_as_bits(day) -%}
    bit_or(1 << ({{ day }} % 7))
{%- endmacro %}

{#
    Adds `days` to rows of `day_bits`, so that in any week those known add up to the number of distinct days.
    Rows that share their keys and event_week get 0, and further rows, with 0 in the `totals`, carry their days.
#}
{% macro with_distinct_days(rows, keys, totals=[]) -%}
    {%- set week = keys ~ ', event_week' %}
    with counted as (
        select
            *,
            count(*) over (partition by {{ week }}) > 1 as is_shared
        from {{ rows }}
    ),

    days as (
        select
            {{ week }},
            day,
            unnest(range_agg({{ weeks_between() }})) as weeks
        from counted
        inner join generate_series(0, 6) as week_days (day) on day_bits & (1 << day) > 0
        where is_shared
        group by {{ week }}, day
    )

    select
        {{ week }},
        event_day,
        known_week,
        until_week,
        day_bits,
        {%- for total in totals %}
        {{ total }},
        {%- endfor %}
        case when is_shared then 0 else bit_count(day_bits::bit(7))::integer end as days
    from counted
    union all
    select
        {{ week }},
        event_week * 7 - 7 + max(day) as event_day,
        lower(weeks) as known_week,
        upper(weeks) as until_week,
        0 as day_bits,
        {%- for total in totals %}
        0 as {{ total }},
        {%- endfor %}
        count(*)::integer as days
    from days
    group by {{ week }}, weeks
{%- endmacro %}

{# Every version of every dated row, without the ends, of the patients who meet a condition. #}
{% macro every_record(only='true') -%}
    {#- Not from stg_events, which would make an end for each of millions of rows, only for it to be dropped. #}
    {%- set events %}(select keys.patient_key, {{ dated('occurred_at') }} from {{ versions_of('events') }}){% endset %}
    select * from {{ to_build(events) }} as changed where {{ only }}
    {%- set with_ends = ['admissions', 'referrals', 'diagnoses', 'legal_statuses'] -%}
    {%- for name in with_ends + [
        'crisis_events', 'contacts', 'risk_assessments', 'wellbeing_assessments', 'crisis_plans', 'notes'
    ] %}
    union all
    select patient_key, event_day, event_week, known_week, until_week from {{ to_build(ref('stg_' ~ name)) }} as changed
    where {{ only }} {{ 'and change = 1' if name in with_ends }}
    {%- endfor %}
{%- endmacro %}
