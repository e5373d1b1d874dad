{# For a lateral subquery on the cohort, which it calls `patients`. #}
{% macro each_scored_week() -%}
    unnest(patients.scored) as spans (weeks)
    cross join lateral generate_series(lower(spans.weeks), upper(spans.weeks) - 1) as numbers (week_number)
{%- endmacro %}

{% macro week_and_label() -%}
    numbers.week_number,
    {{ monday('week_number') }} as week,
    case
        when numbers.week_number + 4 > patients.last_week or patients.is_withdrawn then null
        when
            width_bucket(numbers.week_number + 3, patients.onset_weeks)
            > width_bucket(numbers.week_number - 1, patients.onset_weeks)
            then 1
        when patients.left_week - numbers.week_number between 1 and 4 then null
        else 0
    end as crisis_within_28d,
    coalesce(patients.died_week <= numbers.week_number + 4, false) as died_within_28d,
    hashtextextended(patients.patient_id, numbers.week_number) as row_hash
{%- endmacro %}
