{# For a lateral subquery on the cohort, which it calls `patients`. #}
{% macro each_scored_week() -%}
    unnest(patients.scored) as spans (weeks)
    cross join lateral generate_series(lower(spans.weeks), upper(spans.weeks) - 1) as numbers (week_number)
{%- endmacro %}

{% macro week_and_label() -%}
    numbers.week_number,
    {{ monday('week_number') }} as week,
    derived.label(
        numbers.week_number, 4, patients.onset_weeks, patients.left_week, patients.last_week, patients.is_withdrawn
    ) as crisis_within_28d,
    coalesce(patients.died_week <= numbers.week_number + 4, false) as died_within_28d,
    patients.scored_for_relapse @> numbers.week_number as in_relapse_cohort,
    hashtextextended(patients.patient_id, numbers.week_number) as row_hash
{%- endmacro %}

{# Every task's label. `onset_weeks` are the weeks that hold its outcome, in order. Postgres inlines the function. #}
{% macro create_label_function() -%}
    create or replace function derived.label(
        week integer, horizon integer, onset_weeks integer[], left_week integer, last_week integer, is_withdrawn boolean
    ) returns integer language sql immutable parallel safe
    return case
        when week + horizon > last_week or is_withdrawn then null
        when width_bucket(week + horizon - 1, onset_weeks) > width_bucket(week - 1, onset_weeks) then 1
        when left_week - week between 1 and horizon then null
        else 0
    end
{%- endmacro %}
