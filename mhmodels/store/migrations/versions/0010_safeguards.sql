-- Merged records are resolved here and nowhere else.
create index patients_merged on raw.patients (merged_into) where merged_into is not null;
create index patients_died on raw.patients (died_at, patient_id) where died_at is not null;

create view ops.merged_records as
with recursive chains as (
    select
        records.patient_id,
        records.merged_into as survivor_id
    from raw.patients as records
    inner join raw.patients as survivors on records.merged_into = survivors.patient_id
    where records.merged_into is not null and survivors.merged_into is null
    union all
    select
        patients.patient_id,
        chains.survivor_id
    from raw.patients
    inner join chains on patients.merged_into = chains.patient_id
)

select * from chains;
comment on view ops.merged_records is 'One row for each merged record, with the record at the end of its chain.';

create view ops.survivors as
select
    patients.patient_id,
    coalesce(merged_records.survivor_id, patients.patient_id) as survivor_id
from raw.patients
left join ops.merged_records on patients.patient_id = merged_records.patient_id;
comment on view ops.survivors is 'One row for each record, with the record that stands for its patient.';

-- Every record of each patient who has died, whichever of their records has the death. A future date is no death.
create function ops.dead_patient_ids() returns setof text language sql stable security definer set search_path = ''
as $$
    with merges as (select * from ops.merged_records),
    dead as (
        select coalesce(survivor_id, patient_id) as survivor_id from raw.patients left join merges using (patient_id)
        where died_at < (select greatest(current_date, max(as_of)) + 1 from ops.cutoffs)
    )
    select survivor_id from dead union all select patient_id from merges join dead using (survivor_id)
$$;

create or replace view risk.current_list with (security_invoker = true) as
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
    and listed.patient_id not in (select ops.dead_patient_ids());

drop function ops.has_died;

-- A stored recorded_at in the future would outrank every later version of its row.
do $$
declare
    dated record;
    latest date := (select greatest(current_date, max(as_of)) + 2 from ops.cutoffs);
begin
    for dated in
        select table_name, string_agg(column_name, ', ') as dates, count(*) > 1 as has_end
        from information_schema.columns
        where table_schema = 'raw' and table_name != 'patients' and column_name ~ '(?<!recorded)_at$' group by 1
    loop
        execute format(
            'update raw.%1$I set last_recorded_at = %2$s, recorded_at = least(recorded_at, %2$s)' || case
                when dated.has_end then
                    ', end_recorded_at = case when end_recorded_at >= %3$L then %2$s else end_recorded_at end'
                    ', first_end_stamp = case when first_end_stamp >= %3$L then %2$s else first_end_stamp end'
                else ''
            end || ' where last_recorded_at >= %3$L',
            dated.table_name, format('least(greatest(%s), localtimestamp(0))', dated.dates), latest
        );
    end loop;
end
$$;

create table ops.withdrawn_runs (
    run_id integer primary key references risk.runs,
    withdrawn_at timestamptz not null default now()
);
comment on table ops.withdrawn_runs is 'The lists that `pause` took back from the teams. They are not delivered again.';

with withdrawn as (
    delete from ops.released_runs
    where
        not ops.is_live() and run_id = (
            select runs.run_id from risk.runs
            where runs.status = 'published' and runs.run_at < (select max(modes.changed_at) from ops.modes)
            order by runs.week desc limit 1
        )
    returning run_id
)

insert into ops.withdrawn_runs (run_id) select run_id from withdrawn;

create table ops.successions (
    team text collate "C" primary key,
    successor text collate "C" not null,
    first_week date not null
);
comment on table ops.successions is 'One row for each team with a successor, and the week from which that is known.';

-- Once a team has a successor, its code is in no later week.
insert into ops.successions
select
    teams.team,
    teams.successor,
    coalesce(
        greatest(
            (
                select max(caseloads.week) from risk.caseloads
                where caseloads.team = teams.team
            ),
            (
                select max(crisis_list.week) from risk.crisis_list
                where crisis_list.team = teams.team
            )
        ) + 7,
        '0001-01-01'
    ) as first_week
from raw.teams
where teams.successor is not null;

-- A role that sees a team sees its successor too, from the week in which their caseloads became one.
create function ops.team_access() returns table (role_name text, team text, first_week date)
language sql stable security definer set search_path = ''
as $$
    with recursive readers as (
        select role_name, team, date '0001-01-01' as first_week from ops.team_roles
        union
        select readers.role_name, successions.successor, greatest(readers.first_week, successions.first_week)
        from readers join ops.successions using (team)
    )
    select roles.rolname::text, readers.team, min(readers.first_week)
    from readers join pg_catalog.pg_roles as granted on granted.rolname = readers.role_name
    join pg_catalog.pg_roles as roles on pg_catalog.pg_has_role(roles.oid, granted.oid, 'usage') and not roles.rolsuper
    where ops.is_live()
    group by 1, 2
$$;

create function ops.released_weeks() returns table (run_id integer, week date)
language sql stable security definer set search_path = ''
as 'select run_id, week from risk.runs where run_id in (select ops.released_run_ids())';

create function ops.own_runs() returns table (run_id integer, team text) language sql stable set search_path = ''
begin atomic
    select
        released.run_id,
        teams.team
    from ops.released_weeks() as released
    inner join ops.team_access() as teams on released.week >= teams.first_week
    where teams.role_name = current_user;
end;

create or replace view risk.team_access as
select
    role_name,
    team,
    first_week
from ops.team_access();
comment on column risk.team_access.first_week is 'The first week that they may see. It is later for a successor.';

-- `is true` makes Postgres hash the reader's runs once, and not join them again for each row that a policy tests.
create or replace view ops.own_lists as
select
    week,
    patient_id
from risk.crisis_list
where ((run_id, team) in (select own.* from ops.own_runs() as own)) is true;

create or replace view ops.own_caseloads as
select
    week,
    patient_id
from risk.caseloads
where ((run_id, team) in (select own.* from ops.own_runs() as own)) is true;

-- A team role reads a row by its team or, in a table with no team, by its patient's list or caseload that week.
do $$
declare
    by_team constant text := '(run_id, team) in (select * from ops.own_runs())';
    by_patient constant text := 'exists (select from ops.%s as own where (own.week, own.patient_id) = (%2$s.week, %2$s.patient_id))';
    policy record;
begin
    for policy in
        select unnest(array['risk.crisis_list', 'risk.caseloads', 'risk.feedback', 'care.patients']) as name, null as via
        union all
        select unnest(array['risk.reasons', 'care.trends', 'care.quotes']), 'own_lists'
        union all
        select unnest(array['risk.scores', 'risk.not_scored', 'risk.outcomes']), 'own_caseloads'
    loop
        execute format(
            'alter policy own_teams on %s using (not (select ops.is_held_to_teams()) or %s)',
            policy.name, case when policy.via is null then by_team else format(by_patient, policy.via, policy.name) end
        );
    end loop;
end
$$;

drop function ops.own_teams, ops.team_readers;

comment on table ops.forgotten is
'One row for each forgotten record, under a keyed hash of its patient_id. Loads leave its rows out.';

-- Only a folder's latest state matters: one that goes back to an earlier state is loaded again.
delete from ops.inbox as earlier
using ops.inbox as later
where later.folder = earlier.folder and later.seen_at > earlier.seen_at;
alter table ops.inbox drop constraint inbox_pkey, add primary key (folder),
add column content_hash text, add column refusal text;
comment on table ops.inbox is 'One row for each folder of the inbox, as it was when last loaded or refused.';

alter table ops.models add column deleted_at timestamptz;
alter table ops.note_models add column deleted_at timestamptz;

create table ops.recommendations (
    model_version text primary key references ops.models,
    recommended_at timestamptz not null default now(),
    reason text not null
);
comment on table ops.recommendations is 'The models that passed the gate while live, which only a person may promote.';

create table ops.alerts (
    alert_key text primary key,
    raised_at timestamptz not null default now(),
    subject text not null,
    body text not null,
    sent_at timestamptz
);
comment on table ops.alerts is 'One row for each alert. It is mailed once, and tried again until that succeeds.';

create table ops.task_failures (
    dag_id text not null,
    task_id text not null,
    run_id text not null,
    failed_at timestamptz not null default now(),
    primary key (dag_id, task_id)
);
comment on table ops.task_failures is 'The tasks that failed in each DAG''s latest run, except runs for past weeks.';

create table ops.heartbeat (
    is_only_row boolean primary key default true check (is_only_row),
    seen_at timestamptz not null,
    was_stopped boolean not null
);
comment on table ops.heartbeat is 'When Airflow was last started, stopped or seen to run a task. Empty if unused.';
