create schema study;
comment on schema study is
'The study report. Counts of 1 to 7, and figures that rest on them, are null. Other counts are rounded to 5.';

create table study.studies (
    study_id integer generated always as identity primary key,
    studied_at timestamptz not null default now(),
    fingerprint text not null,
    card jsonb not null
);
comment on column study.studies.card is 'The data, split, models and settings.';

create table study.predictions (
    week date not null,
    patient_id text collate "C" not null,
    crisis boolean not null,
    onset date,
    sex text not null,
    ethnicity text not null,
    age text not null,
    diagnosis text not null,
    note_cohort text not null,
    one_year_total real,
    logreg5 real,
    struct_xgb real,
    struct_dnn real,
    unstruct_dnn real,
    hybrid_dnn real,
    ensemble_dnn real,
    fusion real,
    cohort_struct_xgb real,
    cohort_unstruct_dnn real,
    cohort_hybrid_dnn real
);
comment on table study.predictions is
'The latest study: one row for each test week and patient. The cohort_ models were trained on their note cohort.';
comment on column study.predictions.onset is 'The first day of the next crisis episode, if it is within 28 days.';

create table study.listed (
    model text not null,
    week date not null,
    patient_id text collate "C" not null
);
comment on table study.listed is 'The latest study: who each model would have put on a team''s list.';

create table study.contributions (
    model text not null,
    example text not null,
    number integer not null,
    feature text not null,
    value float8,
    contribution float8 not null
);
comment on table study.contributions is
'The latest study: SHAP values of the top features in a sample of rows, and of a few single rows. No patient is named.';

create table study.cohort_flow (
    study_id integer not null references study.studies on delete cascade,
    position integer not null,
    step text not null,
    count integer
);
comment on table study.cohort_flow is 'Who is in the study, step by step.';

create table study.cohort (
    study_id integer not null references study.studies on delete cascade,
    characteristic text not null,
    subgroup text not null,
    patients integer,
    share float8,
    crises_before_test integer,
    crises_in_test integer
);
comment on table study.cohort is 'Patients and their crisis episodes, by their groups in the last test week.';

create table study.weekly (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    week date not null,
    auprc float8,
    auroc float8
);
comment on table study.weekly is 'Each model in each test week.';

create table study.accuracy (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    auprc_mean float8,
    auprc_sd float8,
    auroc_mean float8,
    auroc_sd float8,
    auprc float8,
    auprc_low float8,
    auprc_high float8,
    auroc float8,
    auroc_low float8,
    auroc_high float8,
    observed_over_expected float8,
    observed_over_expected_low float8,
    observed_over_expected_high float8,
    calibration_slope float8,
    brier float8
);
comment on table study.accuracy is 'Each model: the mean and SD of its weeks, and all weeks pooled.';

create table study.comparisons (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    against text not null,
    auprc_gain float8,
    auprc_gain_low float8,
    auprc_gain_high float8,
    t_test_p float8,
    delong_p float8,
    nri float8
);
comment on table study.comparisons is 'The model with the best mean AUPRC against each other one.';

create table study.note_cohorts (
    study_id integer not null references study.studies on delete cascade,
    note_cohort text not null,
    trained_on text not null,
    model text not null,
    patients integer,
    crises integer,
    auprc_mean float8,
    auprc_sd float8,
    auroc_mean float8,
    auroc_sd float8,
    auprc_gain float8,
    auprc_gain_low float8,
    auprc_gain_high float8,
    t_test_p float8,
    delong_p float8
);
comment on table study.note_cohorts is
'By share of weeks with a note. Gains and tests are against struct_xgb, trained on the same patients.';

create table study.subgroups (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    characteristic text not null,
    subgroup text not null,
    patients integer,
    crises integer,
    auprc float8,
    auprc_low float8,
    auprc_high float8,
    auroc float8,
    auroc_low float8,
    auroc_high float8,
    observed_over_expected float8,
    observed_over_expected_low float8,
    observed_over_expected_high float8,
    listed_share float8,
    caught_share float8,
    caught_share_low float8,
    caught_share_high float8,
    number_to_review float8,
    number_to_review_low float8,
    number_to_review_high float8,
    warning_days float8,
    warning_days_q1 float8,
    warning_days_q3 float8
);
comment on table study.subgroups is 'Each model and its lists, in each subgroup. The subgroup `all` is everyone.';

create table study.calibration (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    band integer not null,
    predicted float8,
    observed float8,
    observed_low float8,
    observed_high float8
);
comment on table study.calibration is 'Predicted and observed risk, in bands of score.';

create table study.decision_curves (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    threshold float8 not null,
    net_benefit float8
);
comment on table study.decision_curves is 'Net benefit at each threshold. The model `everyone` reviews all patients.';

create table study.importance (
    study_id integer not null references study.studies on delete cascade,
    model text not null,
    note_cohort text not null,
    feature text not null,
    category text not null,
    importance float8 not null
);
comment on table study.importance is
'Mean absolute SHAP values in log-odds, in a sample of all test rows and of each note cohort.';
