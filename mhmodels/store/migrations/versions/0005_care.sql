create table risk.caseloads (
    week date not null,
    team text collate "C" not null,
    patient_id text collate "C" not null,
    run_id integer not null,
    primary key (week, team, patient_id)
);
comment on table risk.caseloads is 'One row for each week, team and living patient with an open referral to it.';
comment on column risk.caseloads.week is 'The Monday on which the list is used.';
comment on column risk.caseloads.team is 'The team''s code.';
comment on column risk.caseloads.patient_id is 'The patient''s pseudonym.';
comment on column risk.caseloads.run_id is 'The row of risk.runs.';
create table risk_archive.caseloads (like risk.caseloads including comments);

create table risk.feedback (
    week date not null,
    team text collate "C" not null,
    patient_id text collate "C" not null,
    reviewed boolean,
    agreed boolean,
    acted boolean,
    loaded_at timestamptz not null default now(),
    run_id integer not null,
    primary key (week, team, patient_id)
);
comment on table risk.feedback is 'One row for each week, team and listed patient on whom the team gave an answer.';
comment on column risk.feedback.week is 'The Monday of the list.';
comment on column risk.feedback.team is 'The team''s code.';
comment on column risk.feedback.patient_id is 'The patient''s pseudonym.';
comment on column risk.feedback.reviewed is 'Whether the team reviewed the patient.';
comment on column risk.feedback.agreed is 'Whether it agreed that the patient needed a review.';
comment on column risk.feedback.acted is 'Whether it did anything because of the review.';
comment on column risk.feedback.loaded_at is 'When the latest answer was loaded.';
comment on column risk.feedback.run_id is 'The latest run that had put the patient on that list.';

create table risk.outcomes (
    week date not null,
    patient_id text collate "C" not null,
    crisis_within_28d boolean not null,
    run_id integer not null,
    primary key (week, patient_id)
);
comment on table risk.outcomes is
'One row for each week whose 28 days are over and each scored patient who has not opted out.';
comment on column risk.outcomes.week is 'The Monday of the list.';
comment on column risk.outcomes.patient_id is 'The patient''s pseudonym, as in that week''s scores.';
comment on column risk.outcomes.crisis_within_28d is 'Whether a crisis episode started within 28 days.';
comment on column risk.outcomes.run_id is 'The row of risk.runs.';

create table risk.performance (
    week date not null,
    model text not null,
    model_version text not null,
    is_champion boolean not null,
    characteristic text not null,
    subgroup text not null,
    patients integer not null,
    crises integer not null,
    expected float8 not null,
    listed integer not null,
    listed_crises integer not null,
    listed_expected float8 not null,
    auprc float8,
    auroc float8,
    run_id integer not null,
    primary key (week, model, characteristic, subgroup)
);
comment on table risk.performance is
'One row for each week whose 28 days are over, model that had not seen them, and subgroup.';
comment on column risk.performance.week is 'The Monday of the list.';
comment on column risk.performance.model is 'The kind of model.';
comment on column risk.performance.model_version is 'The trained model.';
comment on column risk.performance.is_champion is 'Whether this model made the week''s lists.';
comment on column risk.performance.characteristic is 'all, sex, ethnicity, age or diagnosis.';
comment on column risk.performance.subgroup is 'The value of that characteristic, or all.';
comment on column risk.performance.patients is 'Scored patients who have not opted out.';
comment on column risk.performance.crises is 'Those with a crisis episode within 28 days.';
comment on column risk.performance.expected is 'The sum of their probabilities.';
comment on column risk.performance.listed is 'Those on a published list, which the champion made.';
comment on column risk.performance.listed_crises is 'The listed with a crisis episode within 28 days.';
comment on column risk.performance.listed_expected is 'The sum of the listed patients'' probabilities.';
comment on column risk.performance.auprc is 'Average precision. Empty with no crisis.';
comment on column risk.performance.auroc is 'The area under the ROC curve. Empty with no crisis.';
comment on column risk.performance.run_id is 'The row of risk.runs.';

create table ops.judged_runs (
    run_id integer primary key references risk.runs,
    labels_as_of date not null
);
comment on table ops.judged_runs is 'The cut-off of the data by which each run''s outcomes were last judged.';

create schema care;
comment on schema care is 'What teams'' files show. It holds record numbers and words from notes: not for analysts.';

create table care.patients (
    week date not null,
    team text collate "C" not null,
    section text not null check (section in ('listed', 'in_crisis', 'left', 'added', 'removed')),
    patient_id text collate "C" not null,
    record_number text not null,
    care_coordinator text,
    remark text,
    last_contact date,
    next_contact date,
    other_teams text,
    run_id integer not null,
    primary key (week, team, section, patient_id)
);
comment on table care.patients is 'One row for each week, team, part of its page and patient named there.';
comment on column care.patients.week is 'The Monday on which the list is used.';
comment on column care.patients.team is 'The team''s code.';
comment on column care.patients.section is
'listed, in_crisis (or left a ward, in the last 7 days), left (the list), or added or removed by republishing.';
comment on column care.patients.patient_id is 'The patient''s pseudonym.';
comment on column care.patients.record_number is 'The display_id, or the pseudonym if there is none.';
comment on column care.patients.care_coordinator is 'On the open referral to this team.';
comment on column care.patients.remark is 'New or Rising, what the crisis was, or why they left the list.';
comment on column care.patients.last_contact is 'The last attended contact.';
comment on column care.patients.next_contact is 'The next booked contact.';
comment on column care.patients.other_teams is 'The other teams with an open referral.';
comment on column care.patients.run_id is 'The row of risk.runs.';

create table care.trends (
    week date not null,
    patient_id text collate "C" not null,
    trend_week date not null,
    probability float8,
    in_crisis boolean not null,
    run_id integer not null,
    primary key (week, patient_id, trend_week)
);
comment on table care.trends is 'One row for each week, listed patient and week of their trend.';
comment on column care.trends.week is 'The Monday on which the list is used.';
comment on column care.trends.patient_id is 'The patient''s pseudonym.';
comment on column care.trends.trend_week is 'That Monday, or one of the seven before it.';
comment on column care.trends.probability is 'The list''s model, on what was known then. Empty if not scored.';
comment on column care.trends.in_crisis is 'Whether they were not scored then because they were in crisis.';
comment on column care.trends.run_id is 'The row of risk.runs.';

create table care.quotes (
    week date not null,
    patient_id text collate "C" not null,
    position integer not null,
    written_on date not null,
    sentence text not null,
    contribution float8 not null,
    text_hash text not null,
    run_id integer not null,
    primary key (week, patient_id, position)
);
alter table care.quotes alter column sentence set statistics 0;
comment on table care.quotes is 'One row for each week, listed patient and sentence that raised their score.';
comment on column care.quotes.week is 'The Monday on which the list is used.';
comment on column care.quotes.patient_id is 'The patient''s pseudonym.';
comment on column care.quotes.position is '1 raised the score most.';
comment on column care.quotes.written_on is 'The date of its note.';
comment on column care.quotes.sentence is 'The sentence.';
comment on column care.quotes.contribution is 'How far the log-odds fall without it.';
comment on column care.quotes.text_hash is 'The MD5 of its note. The quote goes if that is withdrawn or restricted.';
comment on column care.quotes.run_id is 'The row of risk.runs.';
