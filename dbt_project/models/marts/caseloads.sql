-- The latest week's teams work from the latest versions. An earlier week has those known at the time.
select
    calendar.week,
    teams.team,
    teams.gets_list,
    teams.list_size,
    patients.patient_id
from {{ ref('stg_referrals') }} as referrals
inner join {{ ref('calendar') }} as calendar
    on
        case
            when calendar.is_latest
                then referrals.until_week is null and referrals.recorded_week <= calendar.week_number
            else {{ weeks_between('referrals.known_week', 'referrals.until_week') }} @> calendar.week_number
        end
inner join {{ ref('stg_teams') }} as teams on referrals.team = teams.code
inner join {{ ref('stg_patients') }} as patients on referrals.patient_key = patients.patient_key
group by 1, 2, 3, 4, 5
having sum(referrals.change) > 0
