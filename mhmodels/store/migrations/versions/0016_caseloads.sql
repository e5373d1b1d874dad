-- noqa: disable=LT09
-- A versions table has its raw table's columns in the same order, and then known_until.
alter table raw.patients add column display_name text;
alter table versions.patients add column display_name text, add column until timestamp;
update versions.patients set until = known_until;
alter table versions.patients drop column known_until cascade;
alter table versions.patients rename column until to known_until;
alter table versions.patients alter column known_until set not null;

alter table risk.runs add column tables_behind text;
comment on column risk.runs.tables_behind is 'TABLE=CUTOFF for each table that ended before the week.';
update risk.runs set tables_behind = (
    select string_agg(cutoffs.table_name || '=' || cutoffs.as_of, ' ') from ops.cutoffs
    where cutoffs.as_of < runs.week and cutoffs.table_name not in ('teams', 'event_codes')
);

comment on table risk.reasons is 'One row for each week, scored patient and thing that raised their score.';
comment on table care.quotes is 'One row for each week, patient and sentence that raised their score.';
do $$
declare
    via constant text := 'exists (select from ops.%s as own where (own.week, own.patient_id) = (%2$s.week, %2$s.patient_id))';
    name text;
begin
    foreach name in array array['risk.reasons', 'care.quotes'] loop
        execute format(
            'alter policy own_teams on %s using (not (select ops.is_held_to_teams()) or %s or %s)',
            name, format(via, 'own_lists', name), format(via, 'own_caseloads', name)
        );
    end loop;
end
$$;

alter table care.patients add column on_ward_since date;
comment on column care.patients.on_ward_since is 'The start of a stay that has not ended, planned or not, on any ward.';
comment on column care.patients.last_contact is 'The last attended contact. One with only a carer does not count.';
comment on column care.patients.section is
'listed, in_crisis (or on a ward, or left one), left (the list), or added or removed by republishing.';

create table care.caseloads (
    team text collate "C" not null,
    patient_id text collate "C" not null,
    link uuid not null,
    record_ids text[] collate "C" not null,
    record_number text not null,
    display_name text,
    care_coordinator text,
    has_referral boolean not null,
    other_teams text,
    recent_crisis text,
    on_ward_since date,
    last_contact date,
    next_contact date,
    probability float8,
    rank integer,
    not_scored text,
    position integer,
    is_new boolean,
    weeks_on_list integer,
    earlier_probability float8,
    earlier_run_id integer,
    primary key (team, patient_id)
);
create index caseloads_by_link on care.caseloads (link);
create index caseloads_by_patient on care.caseloads (patient_id);
comment on table care.caseloads is
'The newest list''s caseloads, with each patient''s score and latest details. A load in the same week updates it.';
comment on column care.caseloads.link is 'A keyed hash of the patient_id, which stands for it in the web app''s URLs.';
comment on column care.caseloads.record_ids is 'The patient_id of each record that has been merged with this one.';
comment on column care.caseloads.earlier_probability is 'On the list before, if the same model made it.';

create table care.timelines (
    patient_id text collate "C" primary key,
    kinds text[] not null,
    details text[] not null,
    first_days date[] not null,
    last_days date[] not null
);
comment on table care.timelines is 'The last year of each patient in care.caseloads, as arrays of equal length.';

create table care.deaths (patient_id text collate "C" primary key);
comment on table care.deaths is 'Every record of each patient who has died, as of care.updates.';

create table care.updates (
    run_id integer primary key,
    load_id integer not null,
    records_until date not null,
    contacts_until date not null,
    scores_opted_out boolean not null
);
comment on table care.updates is 'One row: the run and load behind care.caseloads, care.timelines and care.deaths.';

create table ops.keys (purpose text primary key, secret text not null);
insert into ops.keys
select purpose, gen_random_uuid()::text || gen_random_uuid() as secret
from unnest(array['links', 'cookies']) as purpose;
comment on table ops.keys is 'The secrets behind the web app''s links and cookies.';

create view ops.named_patients as
select patients.*, listed.position, listed.probability, listed.weeks_on_list, caseloads.has_referral
from care.patients
left join risk.crisis_list as listed
    on patients.week = listed.week and patients.team = listed.team and patients.patient_id = listed.patient_id
left join risk.caseloads
    on patients.week = caseloads.week and patients.team = caseloads.team and patients.patient_id = caseloads.patient_id;
comment on view ops.named_patients is 'The patients whom each team''s page names.';

create view ops.not_scored_counts as
with listing as not materialized (
    select week, team, patient_id from risk.caseloads
    where team not in (
        select teams.team from raw.teams
        where not teams.gets_list
    )
),

by_team as (
    select not_scored.week, not_scored.run_id, listing.team, not_scored.reason
    from risk.not_scored
    inner join listing on not_scored.week = listing.week and not_scored.patient_id = listing.patient_id
    union all
    select
        runs.week, runs.run_id, coalesce(runs.default_team, 'unassigned') collate "C" as team, -- noqa: RF02
        not_scored.reason
    from risk.runs
    inner join risk.not_scored on runs.week = not_scored.week and runs.run_id = not_scored.run_id
    where not exists (
        select from listing
        where listing.week = not_scored.week and listing.patient_id = not_scored.patient_id
    )
)

select week, run_id, team, reason, count(*) as patients from by_team
where reason not in ('died', 'in_crisis')
group by week, run_id, team, reason;
comment on view ops.not_scored_counts is 'The others with no score, as each team''s page counts them.';

-- An operator's own words could name a patient, so they stay in risk.runs.
create view ops.published_weeks as
select
    runs.week, runs.run_id, runs.run_at, runs.data_as_of, runs.model_version, runs.task, runs.is_simulated,
    runs.week_was_past, runs.patients_scored, runs.notes_not_encoded, runs.default_team, runs.tables_behind,
    loads.as_of_guessed,
    runs.waivers is not null as was_waived,
    runs.note is not null as was_republished,
    jsonb_build_object('crisis_kinds', builds.code_lists -> 'crisis_kinds', 'wards', builds.code_lists -> 'wards')
        as code_lists,
    (
        select max(earlier.week) from risk.runs as earlier
        where earlier.status = 'published' and earlier.week < runs.week
    ) as earlier_list,
    (
        select sum(judged.listed_crises)::float8 / sum(judged.listed) from risk.performance as judged
        where
            judged.is_champion and judged.characteristic = 'all'
            and judged.week between runs.week - 56 * 7 and runs.week - 28
        having sum(judged.listed) >= 200
    ) as past_yield
from risk.runs
inner join ops.loads on runs.load_id = loads.load_id
inner join ops.builds on runs.build_id = builds.build_id
where runs.status = 'published';
comment on view ops.published_weeks is 'What the teams'' pages say about each published week.';
comment on column ops.published_weeks.past_yield is
'The share of patients on the last year''s lists who had a crisis, once there are 200.';

create table study.pages (study_id integer primary key, body text not null);
comment on table study.pages is 'The latest study''s report, as the web app shows it.';
