with crisis_weeks as (
    select * from {{ to_build(ref('crisis_weeks')) }} as changed
),

updates as (
    select
        crisis_weeks.patient_key,
        changes.week as known_week,
        bool_or(changes.week = crisis_weeks.known_week and changes.week = crisis_weeks.event_week) as is_in_crisis,
        lead(changes.week) over (partition by crisis_weeks.patient_key order by changes.week) as next_update_week
    from crisis_weeks
    cross join lateral (values (crisis_weeks.known_week), (crisis_weeks.until_week)) as changes (week)
    where changes.week is not null
    group by 1, 2
),

-- A picture that is replaced before the patient is next scored is never read. One with no first_week empties the
-- features, once every crisis has been withdrawn.
episodes as (
    select
        updates.patient_key,
        updates.known_week,
        max(onsets.event_week) as first_week
    from updates
    left join {{ to_build(ref('episode_onsets')) }} as onsets
        on
            updates.patient_key = onsets.patient_key
            and updates.known_week >= onsets.known_week
            and (onsets.undone_week is null or updates.known_week < onsets.undone_week)
            and onsets.stable_weeks = 1
            and onsets.change = 1
    where not updates.is_in_crisis or updates.next_update_week is distinct from updates.known_week + 1
    group by 1, 2
),

totals as (
    select
        episodes.patient_key,
        episodes.known_week,
        episodes.first_week,
        max(crisis_weeks.event_week) - episodes.first_week + 1 as weeks,
        episodes.first_week - 1
        - max(crisis_weeks.event_week) filter (where not place.is_inside) as stable_weeks_before,
        {% for total in ['days', 'bed_days', 'events'] %}
            sum(crisis_weeks.{{ total }}) filter (where place.is_inside) as {{ total }},
        {% endfor %}
        {% for total in ['home_treatment_events', 'police_events', 'liaison_events', 'out_of_area_events'] %}
            sum(crisis_weeks.{{ total }}) filter (where place.is_inside) as {{ total }},
        {% endfor %}
        nullif(max(crisis_weeks.severity) filter (where place.is_inside), 0) as severity
    from episodes
    left join crisis_weeks
        on
            episodes.patient_key = crisis_weeks.patient_key
            and episodes.known_week >= crisis_weeks.known_week
            and (crisis_weeks.until_week is null or episodes.known_week < crisis_weeks.until_week)
    cross join lateral (values (crisis_weeks.event_week >= episodes.first_week)) as place (is_inside)
    group by 1, 2, 3
),

stays as (
    select
        episodes.patient_key,
        episodes.known_week,
        count(*) as admissions,
        max(stays.end_day - stays.event_day + 1) as longest_stay,
        max(stays.observation_level) as observation_level
    from episodes
    inner join {{ to_build(ref('stg_stays')) }} as stays
        on
            episodes.patient_key = stays.patient_key
            and episodes.first_week <= stays.event_week
            and episodes.known_week >= stays.end_known_week
            and (stays.until_week is null or episodes.known_week < stays.until_week)
    group by 1, 2
)

select
    totals.*,
    totals.known_week * 7 - 1 as event_day,
    totals.known_week as event_week,
    null::integer as until_week,
    totals.known_week as recency,
    stays.observation_level,
    case when totals.first_week is not null then coalesce(stays.admissions, 0) end as admissions,
    case when totals.first_week is not null then coalesce(stays.longest_stay, 0) end as longest_stay
from totals
left join stays on totals.patient_key = stays.patient_key and totals.known_week = stays.known_week
