create schema versions;
comment on schema versions is 'The versions of the rows in raw that have since been edited or withdrawn.';

-- known_from and end_known_from say when a version, and its end, became known. They are null where recorded_at and
-- end_recorded_at say so. known_until is when the next version, or the withdrawal, did.
do $$
declare
    raw record;
begin
    for raw in
        select table_name as name, bool_or(column_name = 'end_recorded_at') as has_end from information_schema.columns
        where table_schema = 'raw' and table_name in (
            'patients', 'crisis_events', 'admissions', 'contacts', 'referrals', 'risk_assessments',
            'wellbeing_assessments', 'diagnoses', 'legal_statuses', 'crisis_plans', 'notes'
        )
        group by 1
    loop
        execute format('alter table raw.%I add column known_from timestamp', raw.name);
        if raw.has_end then
            execute format('alter table raw.%I add column end_known_from timestamp', raw.name);
        end if;
        execute format(
            'create table versions.%1$I (like raw.%1$I including generated, known_until timestamp not null)', raw.name
        );
    end loop;
end
$$;
alter table versions.notes alter column text set statistics 0;
create index notes_text_hash on versions.notes (text_hash);

create view versions.note_texts as
select
    written_at,
    text,
    text_hash
from raw.notes
union all
select
    written_at,
    text,
    text_hash
from versions.notes;
comment on view versions.note_texts is 'The text of every version of every note.';

alter table ops.cutoffs add column first_as_of date;
update ops.cutoffs set first_as_of = coalesce(
    (
        select min(loads.as_of) from ops.loads
        where loads.report -> 'tables' @> jsonb_build_array(jsonb_build_object('table', cutoffs.table_name))
    ),
    as_of
);
comment on column ops.cutoffs.first_as_of is 'The cut-off of the table''s first load.';

alter table ops.loads add column is_restatement boolean not null default false,
add column starts_history boolean not null default false;
update ops.loads set starts_history = true
where load_id = (select max(latest.load_id) from ops.loads as latest);
comment on column ops.loads.starts_history is 'Whether edits made before its cut-off may have left no earlier version.';

alter table ops.loads add column known_from date;
comment on column ops.loads.known_from is 'It changed no week up to this day, merges aside. Null if it may have.';

create table ops.changed_patients (
    table_name text not null,
    patient_id text not null
);
comment on table ops.changed_patients is 'Whose rows have been loaded since the last build. The next one empties it.';
