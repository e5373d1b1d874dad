{#
    Days and weeks are counted from 0001-01-01, a Monday, so that no rule depends on a time zone or on ISO years.
    Everything dated has two weeks:
      event_week    the first Monday after its own date;
      known_week  the first Monday after it had both happened and been entered.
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

{% macro dated(event_at, entered_at='recorded_at') -%}
    {{ day_number(event_at) }} as event_day,
    {{ week_after(event_at) }} as event_week,
    {{ week_after('greatest(' ~ event_at ~ ', ' ~ entered_at ~ ')') }} as known_week
{%- endmacro %}

{# Joins a row to its start (change 1) and, if it has one, its end (change -1). An end is never before its start. #}
{% macro start_and_end(started_at, ended_at) -%}
    inner join lateral (
        values
            (1, {{ started_at }}, recorded_at),
            (-1, greatest({{ started_at }}, {{ ended_at }}), greatest(recorded_at, end_recorded_at))
    ) as moments (change, event_at, entered_at) on moments.change = 1 or {{ ended_at }} is not null
{%- endmacro %}

{# The days of one week as seven bits, Monday lowest, so that a day which two rows cover counts once. #}
{% macro days_as_bits(day) -%}
    bit_or(1 << ({{ day }} % 7))
{%- endmacro %}

{# How many of a row's days were not known before it. `earlier` is a window over the rows known before it. #}
{% macro newly_known_days(bits, earlier) -%}
    bit_count(({{ bits }} & ~coalesce(bit_or({{ bits }}) over {{ earlier }}, 0))::bit(7))::integer
{%- endmacro %}
