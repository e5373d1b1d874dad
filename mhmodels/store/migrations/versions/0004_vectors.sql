create schema vectors;
comment on schema vectors is 'Encoded notes. Words can be recovered from a vector, so guard it like raw.notes.';

create table vectors.encoders (
    encoder_id integer generated always as identity primary key,
    identity text not null unique,
    name text not null,
    dimension integer not null,
    used_at timestamptz not null default now()
);
comment on column vectors.encoders.identity is 'A hash of the weights, tokenizer, pooling and chunking.';

create table vectors.texts (
    encoder_id integer not null references vectors.encoders on delete cascade,
    text_hash uuid not null,
    vector bytea not null,
    primary key (encoder_id, text_hash)
) with (toast_tuple_target = 8160);
comment on table vectors.texts is 'One row for each encoder and distinct text. The vector is little-endian float16.';

-- Vectors do not compress, and statistics would copy some of them into the catalogue.
alter table vectors.texts alter column vector set storage external;
alter table vectors.texts alter column vector set statistics 0;

create index notes_text_hash on raw.notes (text_hash);
