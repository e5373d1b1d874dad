-- The latest week's teams work from the latest versions. An earlier week has those known at the time.
with referrals as (
    select
        keys.survivor_id as patient_id,
        referrals.team,
        {{ dated('referred_at') }},
        {{ week_after('greatest(referred_at, recorded_at)') }} as recorded_week,
        case
            when referrals.discharged_at is not null
                then {{ week_after('greatest(referred_at, discharged_at, ' ~ end_known_from() ~ ')') }}
        end as end_known_week,
        case
            when referrals.discharged_at is not null
                then {{ week_after('greatest(referred_at, discharged_at, recorded_at, end_recorded_at)') }}
        end as end_recorded_week
    from {{ versions_of('referrals') }}
)

select distinct
    calendar.week,
    teams.team,
    teams.gets_list,
    teams.list_size,
    referrals.patient_id
from referrals
inner join {{ ref('calendar') }} as calendar
    on
        case
            when calendar.is_latest
                then
                    referrals.until_week is null
                    and coalesce(referrals.end_recorded_week > calendar.week_number, true)
                    and referrals.recorded_week <= calendar.week_number
            else
                coalesce(least(referrals.end_known_week, referrals.until_week) > calendar.week_number, true)
                and referrals.known_week <= calendar.week_number
        end
inner join {{ ref('stg_teams') }} as teams on referrals.team = teams.code
