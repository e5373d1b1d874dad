create table ops.forgotten (
    id_hash text primary key,
    forgotten_at timestamptz not null default now(),
    forgotten_by text not null
);
comment on table ops.forgotten is
'One row for each forgotten record, under the SHA-256 of its patient_id. Loads leave its rows out.';
