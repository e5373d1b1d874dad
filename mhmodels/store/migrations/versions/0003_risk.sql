create schema risk;
comment on schema risk is 'The published lists and scores. These tables are never dropped.';

create table risk.runs (
    run_id integer generated always as identity primary key,
    week date not null,
    status text not null check (status in ('published', 'superseded', 'failed')),
    run_at timestamptz not null default now(),
    load_id integer not null references ops.loads,
    build_id integer not null references ops.builds,
    data_as_of date not null,
    model text,
    model_version text references ops.models,
    week_was_past boolean not null,
    week_seen_by_model boolean,
    is_simulated boolean not null,
    patients_scored integer,
    notes_not_encoded integer,
    waivers text,
    note text,
    fingerprint text
);
create unique index runs_one_published_a_week on risk.runs (week) where status = 'published';

create table risk.scores (
    week date not null,
    patient_id text collate "C" not null,
    model text not null,
    model_version text not null,
    is_champion boolean not null,
    probability float8 not null check (probability between 0 and 1),
    rank integer not null,
    run_id integer not null,
    primary key (week, patient_id, model)
);
create index scores_by_patient on risk.scores (patient_id, week);

create table risk.crisis_list (
    week date not null,
    team text collate "C" not null,
    position integer not null,
    patient_id text collate "C" not null,
    probability float8 not null check (probability between 0 and 1),
    weeks_on_list integer not null,
    run_id integer not null,
    primary key (week, team, position)
);

create table risk.reasons (
    week date not null,
    patient_id text collate "C" not null,
    position integer not null,
    feature text not null,
    description text not null,
    contribution float8 not null check (contribution > '-infinity' and contribution < 'infinity'),
    run_id integer not null,
    primary key (week, patient_id, position)
);

create table risk.not_scored (
    week date not null,
    patient_id text collate "C" not null,
    reason text not null,
    run_id integer not null,
    primary key (week, patient_id)
);

comment on table risk.runs is 'One row for each attempt to publish a week.';
comment on column risk.runs.run_id is 'The run. Every published row carries it.';
comment on column risk.runs.week is 'The Monday on which the list is used.';
comment on column risk.runs.status is 'published, superseded by a later run, or failed (nothing was published).';
comment on column risk.runs.run_at is 'When the run ended.';
comment on column risk.runs.load_id is 'The latest load that the run used.';
comment on column risk.runs.build_id is 'The build of the features that the run used.';
comment on column risk.runs.data_as_of is 'Crises were complete up to the start of this day.';
comment on column risk.runs.model is 'The champion, whose scores made the lists.';
comment on column risk.runs.model_version is 'The champion''s version.';
comment on column risk.runs.week_was_past is 'Whether the week was over when it was run.';
comment on column risk.runs.week_seen_by_model is 'Whether the champion was trained on this week''s outcomes.';
comment on column risk.runs.is_simulated is 'Whether the patients are simulated.';
comment on column risk.runs.patients_scored is 'How many patients were scored.';
comment on column risk.runs.notes_not_encoded is 'Patients scored before their latest notes were encoded.';
comment on column risk.runs.waivers is 'Each failed check that an operator waived, with the reason.';
comment on column risk.runs.note is 'Why the week was republished, or why the run failed.';
comment on column risk.runs.fingerprint is 'A hash of the data, champion and settings behind the run.';

comment on table risk.scores is 'One row for each week, scored patient and model.';
comment on column risk.scores.week is 'The Monday on which the list is used.';
comment on column risk.scores.patient_id is 'The patient''s pseudonym.';
comment on column risk.scores.model is 'The kind of model.';
comment on column risk.scores.model_version is 'The trained model.';
comment on column risk.scores.is_champion is 'Whether this model made the week''s lists.';
comment on column risk.scores.probability is 'The calibrated chance that a crisis episode starts within 28 days.';
comment on column risk.scores.rank is '1 is the highest probability in the trust. Ties go by patient_id.';
comment on column risk.scores.run_id is 'The row of risk.runs.';

comment on table risk.crisis_list is
'One row for each week, team and listed patient: an order of review. Not being listed does not mean being safe.';
comment on column risk.crisis_list.week is 'The Monday on which the list is used.';
comment on column risk.crisis_list.team is 'The team''s code, or unassigned for those with no team that gets a list.';
comment on column risk.crisis_list.position is '1 is the first to review.';
comment on column risk.crisis_list.patient_id is 'The patient''s pseudonym.';
comment on column risk.crisis_list.probability is 'The champion''s chance that a crisis episode starts within 28 days.';
comment on column risk.crisis_list.weeks_on_list is 'Weeks in a row on this team''s list, counting this one.';
comment on column risk.crisis_list.run_id is 'The row of risk.runs.';

comment on table risk.reasons is 'One row for each week, listed patient and thing that raised their score.';
comment on column risk.reasons.week is 'The Monday on which the list is used.';
comment on column risk.reasons.patient_id is 'The patient''s pseudonym.';
comment on column risk.reasons.position is '1 raised the score most.';
comment on column risk.reasons.feature is 'The feature, as named in the dictionary.';
comment on column risk.reasons.description is 'The reason in words.';
comment on column risk.reasons.contribution is 'How far it moved the log-odds from those of a typical patient.';
comment on column risk.reasons.run_id is 'The row of risk.runs.';

comment on table risk.not_scored is 'One row for each week and patient who has no score.';
comment on column risk.not_scored.week is 'The Monday on which the list is used.';
comment on column risk.not_scored.patient_id is 'The patient''s pseudonym.';
comment on column risk.not_scored.reason is 'died, in_crisis, no_previous_crisis, under_91_days_known or opted_out.';
comment on column risk.not_scored.run_id is 'The row of risk.runs.';

create schema risk_archive;
comment on schema risk_archive is 'The rows of republished weeks, as they were first published.';
create table risk_archive.scores (like risk.scores including comments);
create table risk_archive.crisis_list (like risk.crisis_list including comments);
create table risk_archive.reasons (like risk.reasons including comments);
create table risk_archive.not_scored (like risk.not_scored including comments);
