-- A versions table has its raw table's columns in the same order, and then known_until.
alter table raw.patients add column left_at timestamp;
alter table versions.patients add column left_at timestamp, add column until timestamp;
update versions.patients set until = known_until;
alter table versions.patients drop column known_until cascade;
alter table versions.patients rename column until to known_until;
alter table versions.patients alter column known_until set not null;

comment on column risk.not_scored.reason is
'died, in_crisis, left, no_previous_crisis, under_91_days_known or opted_out.';
