-- The home is live if its latest row says so. With no row it is in shadow.
create table ops.modes (
    mode_id integer generated always as identity primary key,
    is_live boolean not null,
    changed_at timestamptz not null default now(),
    changed_by text not null,
    reason text
);

-- The runs that teams may see: those published while live, and the current one on going live.
create table ops.released_runs (run_id integer primary key references risk.runs);

alter table ops.promotions add column promoted_by text;

create table ops.inbox (
    folder text not null,
    signature text not null,
    is_loaded boolean not null,
    seen_at timestamptz not null default now(),
    primary key (folder, signature)
);

create table ops.backups (
    folder text primary key,
    made_at timestamptz not null default now()
);

create table ops.team_roles (
    role_name text not null,
    team text collate "C" not null,
    primary key (role_name, team)
);

-- Readers reach these only through the policies and views below: they have no usage of schema ops.
create function ops.is_live() returns boolean language sql stable security definer set search_path = '' return
coalesce((
    select is_live from ops.modes
    order by mode_id desc limit 1
), false);

create function ops.released_run_ids() returns setof integer language sql stable security definer set search_path = ''
as 'select run_id from ops.released_runs where ops.is_live()';

-- A role that sees a team also sees its successors, so a renamed team keeps its readers.
create function ops.team_readers() returns table (role_name text, team text)
language sql stable security definer set search_path = ''
as $$
    with recursive readers as (
        select role_name, team from ops.team_roles
        union
        select readers.role_name, teams.successor from readers join raw.teams using (team) where successor is not null
    )
    select distinct roles.rolname::text, readers.team
    from readers join pg_catalog.pg_roles as granted on granted.rolname = readers.role_name
    join pg_catalog.pg_roles as roles on pg_catalog.pg_has_role(roles.oid, granted.oid, 'usage') and not roles.rolsuper
    where ops.is_live()
$$;

create function ops.own_teams() returns setof text language sql stable set search_path = ''
begin atomic
    select team from ops.team_readers()
    where role_name = current_user;
end;

-- By privilege and not by name, so that a renamed role sees nothing, and not everything.
create function ops.is_held_to_teams() returns boolean language sql stable return
has_schema_privilege('care', 'usage') and not pg_has_role('pg_read_all_data', 'usage');

create function ops.has_died(text) returns boolean language sql stable security definer set search_path = ''
as $$
    with recursive records as (
        select died_at, merged_into from raw.patients where patient_id = $1
        union
        select patients.died_at, patients.merged_into
        from records join raw.patients on patients.patient_id = records.merged_into
    )
    select exists (select from records where died_at is not null)
$$;

alter table risk.crisis_list enable row level security;
create policy own_teams on risk.crisis_list for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and team in (select ops.own_teams())
    )
);

alter table risk.caseloads enable row level security;
create policy own_teams on risk.caseloads for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and team in (select ops.own_teams())
    )
);

alter table risk.feedback enable row level security;
create policy own_teams on risk.feedback for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and team in (select ops.own_teams())
    )
);

alter table care.patients enable row level security;
create policy own_teams on care.patients for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and team in (select ops.own_teams())
    )
);

-- A policy needs its reader's right to all that it names, so these name views and not tables that the reader may lack.
create view ops.own_lists as select
    week,
    patient_id
from risk.crisis_list
where team = any(array(select ops.own_teams()));

create view ops.own_caseloads as select
    week,
    patient_id
from risk.caseloads
where team = any(array(select ops.own_teams()));

grant select on ops.own_lists, ops.own_caseloads to public;

create index crisis_list_by_patient on risk.crisis_list (patient_id, week);
create index caseloads_by_patient on risk.caseloads (patient_id, week);

alter table risk.reasons enable row level security;
create policy own_teams on risk.reasons for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_lists as listed
            where listed.week = reasons.week and listed.patient_id = reasons.patient_id
        )
    )
);

alter table care.trends enable row level security;
create policy own_teams on care.trends for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_lists as listed
            where listed.week = trends.week and listed.patient_id = trends.patient_id
        )
    )
);

alter table care.quotes enable row level security;
create policy own_teams on care.quotes for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_lists as listed
            where listed.week = quotes.week and listed.patient_id = quotes.patient_id
        )
    )
);

alter table risk.scores enable row level security;
create policy own_teams on risk.scores for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_caseloads as own
            where own.week = scores.week and own.patient_id = scores.patient_id
        )
    )
);

alter table risk.not_scored enable row level security;
create policy own_teams on risk.not_scored for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_caseloads as own
            where own.week = not_scored.week and own.patient_id = not_scored.patient_id
        )
    )
);

alter table risk.outcomes enable row level security;
create policy own_teams on risk.outcomes for select using (
    not (select ops.is_held_to_teams())
    or (
        run_id in (select ops.released_run_ids())
        and exists (
            select from ops.own_caseloads as own
            where own.week = outcomes.week and own.patient_id = outcomes.patient_id
        )
    )
);

create view risk.current_list with (security_invoker = true) as
select
    listed.week,
    listed.team,
    listed.position,
    listed.patient_id,
    listed.probability,
    listed.weeks_on_list,
    runs.data_as_of,
    listed.week + 7 <= current_date as is_stale,
    listed.run_id in (select ops.released_run_ids()) as is_live,
    listed.run_id
from risk.crisis_list as listed
inner join risk.runs on listed.run_id = runs.run_id
where
    listed.week = (
        select max(published.week) from risk.runs as published
        where published.status = 'published'
    )
    and not ops.has_died(listed.patient_id);

create view risk.champion_scores with (security_invoker = true) as
select
    week,
    patient_id,
    model_version,
    probability,
    rank,
    run_id
from risk.scores
where is_champion;

create view risk.team_access as
select
    role_name,
    team
from ops.team_readers();

comment on view risk.current_list is 'The newest lists, less any patient whose death has since been loaded.';
comment on column risk.current_list.week is 'The Monday on which the list is used.';
comment on column risk.current_list.team is 'The team''s code, or unassigned.';
comment on column risk.current_list.position is '1 is the first to review.';
comment on column risk.current_list.patient_id is 'The patient''s pseudonym.';
comment on column risk.current_list.probability is 'The chance that a crisis episode starts within 28 days.';
comment on column risk.current_list.weeks_on_list is 'Weeks in a row on this team''s list, counting this one.';
comment on column risk.current_list.data_as_of is 'Crises were complete up to the start of this day.';
comment on column risk.current_list.is_stale is 'Whether its week is over. Do not work from a stale list.';
comment on column risk.current_list.is_live is 'Whether teams may see it. False in shadow.';
comment on column risk.current_list.run_id is 'The row of risk.runs.';

comment on view risk.champion_scores is 'One row for each week and scored patient, by the model that made the lists.';
comment on column risk.champion_scores.week is 'The Monday on which the list is used.';
comment on column risk.champion_scores.patient_id is 'The patient''s pseudonym.';
comment on column risk.champion_scores.model_version is 'The trained model.';
comment on column risk.champion_scores.probability is 'The chance that a crisis episode starts within 28 days.';
comment on column risk.champion_scores.rank is '1 is the highest probability in the trust.';
comment on column risk.champion_scores.run_id is 'The row of risk.runs.';

comment on view risk.team_access is 'Who may see which team, for a tool with one account. Empty in shadow.';
comment on column risk.team_access.role_name is 'A role, or a member of one.';
comment on column risk.team_access.team is 'The team''s code.';
