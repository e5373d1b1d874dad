create table raw.events (
    id text collate "C",
    patient_id text collate "C" not null,
    occurred_at timestamp not null,
    ended_at timestamp,
    recorded_at timestamp,
    last_recorded_at timestamp,
    end_recorded_at timestamp,
    first_end_stamp timestamp,
    code text collate "C" not null,
    value float8,
    known_from timestamp,
    end_known_from timestamp
);
create unique index events_id on raw.events (id) where id is not null;
create table versions.events (like raw.events, known_until timestamp not null);

create table raw.event_codes (
    code text collate "C" primary key,
    name text
);

create table ops.common_codes (
    code_id integer primary key,
    code text collate "C" not null unique,
    name text not null,
    words text not null,
    has_values boolean not null,
    has_ends boolean not null
);
comment on table ops.common_codes is 'The codes of events that have features. None is dropped, as models may read it.';
comment on column ops.common_codes.name is 'The part of its features'' names that stands for it.';
comment on column ops.common_codes.words is 'What a reason calls it.';

alter table ops.builds add column declared text not null default '[]';
comment on column ops.builds.declared is 'The features that the home and the common codes added, as JSON.';
