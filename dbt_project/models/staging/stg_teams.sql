-- Each team code leads to the team that does its work today. A code that `teams` does not name is a team of its own.
with recursive teams as (
    select * from {{ source('raw', 'teams') }}
),

successors as (
    select
        team as code,
        team
    from teams
    where successor is null
    union
    select
        successor as code,
        successor as team
    from teams
    where successor not in (select named.team from teams as named)
    union all
    select
        teams.team as code,
        successors.team
    from teams
    inner join successors on teams.successor = successors.code
),

codes as (
    select team as code from {{ source('raw', 'referrals') }}
    where team is not null
    union
    select team as code from {{ source('versions', 'referrals') }}
    where team is not null
)

select
    codes.code,
    coalesce(successors.team, codes.code) as team,
    coalesce(teams.gets_list, true) as gets_list,
    teams.list_size
from codes
left join successors on codes.code = successors.code
left join teams on successors.team = teams.team
