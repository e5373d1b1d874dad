-- The latest week's teams work from the latest versions. An earlier week has those known at the time.
with referrals as (
    select * from {{ ref('stg_referral_spans') }}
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
