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
--   end_recorded_at  is that of the first version that has an end.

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
