-- The classifier in use is the one chosen last.
create table ops.note_models (
    model_version text primary key,
    model text not null,
    trained_at timestamptz not null default clock_timestamp(),
    chosen_at timestamptz,
    checksum text not null,
    card jsonb not null
);

create schema coding;
comment on schema coding is
'The coding audit, with record numbers and words from notes. Its usage also opens risk.diagnosis_suggestions.';

create table coding.runs (
    run_id integer generated always as identity primary key,
    run_at timestamptz not null default now(),
    model_version text not null references ops.note_models,
    load_id integer not null references ops.loads,
    data_as_of date not null,
    patients_waiting integer not null
);
comment on column coding.runs.patients_waiting is 'Patients left out because their notes were not all scored yet.';

create table coding.note_scores (
    model_version text not null,
    patient_id text collate "C" not null,
    text_hash uuid not null,
    probabilities real[] not null,
    primary key (model_version, patient_id, text_hash)
);
comment on table coding.note_scores is 'Each recent note''s probabilities, in the order of its model''s labels.';

create table risk.diagnosis_suggestions (
    patient_id text collate "C" not null,
    diagnosis_group text not null,
    probability float8 not null check (probability between 0 and 1),
    is_coded boolean not null,
    notes_read integer not null,
    model_version text not null,
    data_as_of date not null,
    run_id integer not null,
    primary key (patient_id, diagnosis_group)
);
comment on table risk.diagnosis_suggestions is
'One row for each patient with recent notes and each diagnosis group. A suggestion is not a diagnosis.';
comment on column risk.diagnosis_suggestions.patient_id is 'The patient''s pseudonym.';
comment on column risk.diagnosis_suggestions.diagnosis_group is 'A group of the code list note_groups.';
comment on column risk.diagnosis_suggestions.probability is 'The mean over the notes that were read.';
comment on column risk.diagnosis_suggestions.is_coded is 'Whether a diagnosis in the group is current.';
comment on column risk.diagnosis_suggestions.notes_read is 'Their latest notes, up to 20, of the last two years.';
comment on column risk.diagnosis_suggestions.model_version is 'The note classifier.';
comment on column risk.diagnosis_suggestions.data_as_of is 'The cut-off of the data.';
comment on column risk.diagnosis_suggestions.run_id is 'The row of coding.runs.';

-- A grant on all of schema risk must not open it.
alter table risk.diagnosis_suggestions enable row level security;
create policy coders_only on risk.diagnosis_suggestions for select using (has_schema_privilege('coding', 'usage'));

create table coding.audit (
    finding text not null check (finding in ('likely_missing', 'no_support')),
    patient_id text collate "C" not null,
    record_number text not null,
    diagnosis_group text not null,
    probability float8 not null,
    codes text,
    notes_read integer not null,
    first_note date not null,
    last_note date not null,
    written_on date,
    text_hash text,
    sentence text,
    run_id integer not null references coding.runs,
    primary key (patient_id, diagnosis_group)
);
alter table coding.audit alter column sentence set statistics 0;
comment on table coding.audit is 'One row for each patient and group whose codes and notes disagree.';
comment on column coding.audit.codes is 'The patient''s current codes in any group.';
comment on column coding.audit.written_on is 'The date of the unrestricted note that says most for the group.';
comment on column coding.audit.sentence is 'That note''s strongest sentence, if quoting is on.';
