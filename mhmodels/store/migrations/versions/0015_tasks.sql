alter table ops.model_versions add column task text;
update ops.model_versions set task = 'relapse'
where kind = 'crisis';
alter table ops.model_promotions add column makes_lists boolean not null default false;
update ops.model_promotions set makes_lists = true
where model_version in (select models.model_version from ops.models);

create or replace view ops.models as
select model_version, model, trained_at, build_id, seen_until, checksum, card, deleted_at, task -- noqa: LT09
from ops.model_versions
where kind = 'crisis';

create or replace view ops.promotions as
select promotion_id, model_version, promoted_at, is_rollback, reason, promoted_by -- noqa: LT09
from ops.model_promotions
where makes_lists;
comment on view ops.promotions is 'Each change of the model that makes the lists, which is that of the latest row.';

create table ops.first_task as
select case when exists (select from ops.loads) then 'relapse' else 'caseload' end as task;
comment on table ops.first_task is 'The lists'' task until a model is promoted.';

create view ops.list_task as
select
    coalesce(
        (
            select models.task from ops.promotions
            inner join ops.models on promotions.model_version = models.model_version
            order by promotions.promotion_id desc limit 1
        ),
        first_task.task
    ) as task
from ops.first_task;
comment on view ops.list_task is 'The task that makes the lists.';

alter table ops.checks add column task text not null default 'relapse';
alter table risk.runs add column task text not null default 'relapse', add column default_team text;
comment on column risk.runs.task is 'The task that made the lists: caseload or relapse.';
comment on column risk.runs.default_team is 'The team that took the patients who have none.';
comment on column risk.not_scored.reason is
'died, in_crisis, left, opted_out or no_recent_record. For relapse, no_previous_crisis or under_91_days_known.';

create table risk.task_scores (
    week date not null,
    task text not null,
    patient_id text collate "C" not null,
    model text not null,
    model_version text not null,
    is_champion boolean not null,
    probability float8 not null check (probability between 0 and 1),
    rank integer not null,
    load_id integer not null,
    primary key (week, task, patient_id, model)
);
comment on table risk.task_scores is 'One row for each week, task other than the lists'', scored patient and model.';
comment on column risk.task_scores.week is 'The Monday from which the task''s horizon runs.';
comment on column risk.task_scores.task is 'The task''s name.';
comment on column risk.task_scores.patient_id is 'The patient''s pseudonym.';
comment on column risk.task_scores.model is 'The kind of model.';
comment on column risk.task_scores.model_version is 'The trained model.';
comment on column risk.task_scores.is_champion is 'Whether it is the task''s champion.';
comment on column risk.task_scores.probability is 'The calibrated chance of the task''s outcome within its horizon.';
comment on column risk.task_scores.rank is '1 is the highest probability in the trust. Ties go by patient_id.';
comment on column risk.task_scores.load_id is 'The latest load that the scores used.';
create table risk_archive.task_scores (like risk.task_scores including comments, replaced_because text not null);

alter table risk.crisis_list add column is_new boolean;
alter table risk_archive.crisis_list add column is_new boolean;
update risk.crisis_list set is_new = weeks_on_list = 1;
update risk_archive.crisis_list set is_new = weeks_on_list = 1;
alter table risk.crisis_list alter column is_new set not null;
comment on column risk.crisis_list.is_new is 'Whether they were not on this team''s last list.';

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
    listed.run_id,
    listed.is_new
from risk.crisis_list as listed
inner join risk.runs on listed.run_id = runs.run_id
where
    listed.week = (
        select max(published.week) from risk.runs as published
        where published.status = 'published'
    )
    and listed.patient_id not in (select ops.dead_patient_ids());
comment on column risk.current_list.is_new is 'Whether they were not on this team''s last list.';

alter table risk.caseloads add column has_referral boolean not null default true;
alter table risk_archive.caseloads add column has_referral boolean not null default true;
comment on table risk.caseloads is
'One row for each week, team and living patient who has an open referral to it, or whom it takes as they have no team.';
comment on column risk.caseloads.team is 'The team''s code, or unassigned.';
comment on column risk.caseloads.has_referral is
'False for a patient who is scored or in crisis, and has no open referral to a team that gets a list.';

alter table risk.performance add column crises_not_scored integer;
comment on column risk.performance.crises_not_scored is
'The patients who had a crisis episode within 28 days and no score. Add `crises` for all that there were.';

alter table study.subgroups add column scored_share float8;
comment on column study.subgroups.scored_share is 'Of all crises, the share that had a score beforehand.';
comment on column study.subgroups.caught_share is 'Of all crises, scored or not, the share that a list warned of.';
create table study.not_scored (
    patient_id text collate "C" not null,
    onset date not null,
    sex text not null,
    ethnicity text not null,
    age text not null,
    diagnosis text not null
);
comment on table study.not_scored is 'The latest study: each crisis in the test weeks that had no score beforehand.';

update study.studies set
    card = card || '{
        "task": {
            "name": "relapse", "description": "a crisis episode", "cohort": "relapse", "cohort_where": null,
            "outcome": "crisis", "outcome_where": null, "horizon_days": 28
        },
        "lists_by_risk": null, "counts_unscored_crises": false
    }';
