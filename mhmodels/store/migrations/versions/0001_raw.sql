create schema raw;
comment on schema raw is 'The extract as loaded: one row for each row, with its versions resolved.';

create table ops.loads (
    load_id integer generated always as identity primary key,
    loaded_at timestamptz not null default now(),
    as_of date not null,
    as_of_guessed boolean not null,
    is_delta boolean not null,
    is_simulated boolean not null,
    fingerprint text not null,
    report jsonb not null
);

-- One row for each table that has ever been loaded: it is complete up to the start of as_of.
create table ops.cutoffs (
    table_name text primary key,
    as_of date not null,
    load_id integer not null references ops.loads
);

-- Where and why a row was set aside or a cell emptied. What the cell held is not kept: it could be a stray name.
create table ops.rejects (
    load_id integer not null references ops.loads,
    file text not null,
    line bigint not null,
    column_name text,
    cause text not null,
    set_aside boolean not null
);

-- The trace of a row whose last version is `deleted`, so that an earlier version cannot bring it back.
create table ops.deleted_rows (
    table_name text,
    id text collate "C",
    first_stamp timestamp not null,
    stamp timestamp not null,
    first_end_stamp timestamp,
    primary key (table_name, id)
);

create table raw.patients (
    patient_id text collate "C" primary key,
    birth_date date,
    registered_at timestamp,
    died_at timestamp,
    opted_out boolean,
    display_id text,
    merged_into text collate "C",
    sex text,
    ethnicity text,
    marital_status text
);

create table raw.teams (
    team text collate "C" primary key,
    name text,
    gets_list boolean,
    list_size integer,
    successor text collate "C"
);

-- In the tables below, times are the trust's local time and
--   id               is the row's key, or null if the file gave none;
--   recorded_at      is the earliest seen among the row's versions;
--   last_recorded_at is that of the version whose values are stored;
--   end_recorded_at  is that of the first version that has an end, and null while the row has none;
--   first_end_stamp  is for ingest alone: the same, but kept when an end is removed.
-- A version with no recorded_at counts as the earliest, and makes these null (first_end_stamp, -infinity).

create table raw.crisis_events (
    id text collate "C",
    patient_id text collate "C" not null,
    occurred_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp,
    kind text,
    severity smallint
);

create table raw.admissions (
    id text collate "C",
    patient_id text collate "C" not null,
    admitted_at timestamp not null,
    discharged_at timestamp,
    recorded_at timestamp,
    last_recorded_at timestamp,
    end_recorded_at timestamp,
    first_end_stamp timestamp,
    planned boolean,
    ward text,
    observation_level smallint
);

create table raw.contacts (
    id text collate "C",
    patient_id text collate "C" not null,
    occurred_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp,
    kind text,
    attendance text,
    planned boolean
);

create table raw.referrals (
    id text collate "C",
    patient_id text collate "C" not null,
    referred_at timestamp not null,
    discharged_at timestamp,
    recorded_at timestamp,
    last_recorded_at timestamp,
    end_recorded_at timestamp,
    first_end_stamp timestamp,
    team text collate "C",
    care_coordinator text,
    source text,
    service text,
    priority text,
    discharge_reason text
);

create table raw.risk_assessments (
    id text collate "C",
    patient_id text collate "C" not null,
    assessed_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp,
    suicide boolean,
    self_harm boolean,
    self_neglect boolean,
    substance_misuse boolean,
    violence boolean,
    forensic boolean,
    to_children boolean,
    absconding boolean,
    physical_health boolean,
    accident boolean,
    from_others boolean
);

create table raw.wellbeing_assessments (
    id text collate "C",
    patient_id text collate "C" not null,
    assessed_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp,
    emotional real,
    personal real,
    social real,
    severe_disturbance real,
    honos_1 smallint,
    honos_2 smallint,
    honos_3 smallint,
    honos_4 smallint,
    honos_5 smallint,
    honos_6 smallint,
    honos_7 smallint,
    honos_8 smallint,
    honos_9 smallint,
    honos_10 smallint,
    honos_11 smallint,
    honos_12 smallint
);

create table raw.diagnoses (
    id text collate "C",
    patient_id text collate "C" not null,
    diagnosed_at timestamp not null,
    ended_at timestamp,
    recorded_at timestamp,
    last_recorded_at timestamp,
    end_recorded_at timestamp,
    first_end_stamp timestamp,
    code text collate "C",
    system text
);

create table raw.legal_statuses (
    id text collate "C",
    patient_id text collate "C" not null,
    started_at timestamp not null,
    ended_at timestamp,
    recorded_at timestamp,
    last_recorded_at timestamp,
    end_recorded_at timestamp,
    first_end_stamp timestamp,
    status text
);

create table raw.crisis_plans (
    id text collate "C",
    patient_id text collate "C" not null,
    updated_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp
);

create table raw.notes (
    id text collate "C",
    patient_id text collate "C" not null,
    written_at timestamp not null,
    recorded_at timestamp,
    last_recorded_at timestamp,
    kind text,
    restricted boolean,
    text text,
    text_hash uuid generated always as (md5(text)::uuid) stored
);

-- Ingest drops these while it fills an empty table, and makes them again.
create unique index crisis_events_id on raw.crisis_events (id) where id is not null;
create unique index admissions_id on raw.admissions (id) where id is not null;
create unique index contacts_id on raw.contacts (id) where id is not null;
create unique index referrals_id on raw.referrals (id) where id is not null;
create unique index risk_assessments_id on raw.risk_assessments (id) where id is not null;
create unique index wellbeing_assessments_id on raw.wellbeing_assessments (id) where id is not null;
create unique index diagnoses_id on raw.diagnoses (id) where id is not null;
create unique index legal_statuses_id on raw.legal_statuses (id) where id is not null;
create unique index crisis_plans_id on raw.crisis_plans (id) where id is not null;
create unique index notes_id on raw.notes (id) where id is not null;

-- Statistics on the notes' words would copy some of them into the catalogue.
alter table raw.notes alter column text set statistics 0;
