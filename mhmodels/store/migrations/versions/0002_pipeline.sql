create schema derived;
create schema tuning;
create schema features;
comment on schema features is 'The features of recently scored weeks. Its table is never dropped.';

-- Only the latest build's tables exist. It is usable once it has finished, and until the next load.
create table ops.builds (
    build_id integer generated always as identity primary key,
    load_id integer not null references ops.loads,
    project_hash text not null,
    code_lists jsonb not null,
    started_at timestamptz not null default now(),
    finished_at timestamptz
);

create table ops.models (
    model_version text primary key,
    model text not null,
    trained_at timestamptz not null default clock_timestamp(),
    build_id integer not null references ops.builds,
    seen_until date not null,
    checksum text not null,
    card jsonb not null
);
comment on column ops.models.seen_until is 'The model was fitted, tuned and calibrated on data from before this day.';

-- The champion is the model of the latest row.
create table ops.promotions (
    promotion_id integer generated always as identity primary key,
    model_version text not null references ops.models,
    promoted_at timestamptz not null default now(),
    is_rollback boolean not null,
    reason text not null
);

create table ops.checks (
    check_id integer generated always as identity primary key,
    week date not null,
    build_id integer not null references ops.builds,
    model_version text references ops.models,
    checked_at timestamptz not null default now(),
    findings jsonb
);
comment on column ops.checks.findings is 'What each failed check said, by its name. Null if checking did not finish.';

create table ops.profiles (
    check_id integer not null references ops.checks on delete cascade,
    check_name text not null,
    subject text not null,
    measure text not null,
    observed float8 not null,
    expected float8,
    lowest float8,
    highest float8
);
create index profiles_by_check on ops.profiles (check_id);
comment on table ops.profiles is 'What each check measured, and the range that it allowed.';

create table ops.record_faults (
    fault text not null,
    table_name text not null,
    id text,
    patient_id text not null,
    dated_at timestamp
);
comment on table ops.record_faults is 'Single records that cannot be right, as of the latest check. None stops a list.';

create table ops.waivers (
    week date not null,
    check_name text not null,
    reason text not null,
    waived_at timestamptz not null default now(),
    primary key (week, check_name)
);
