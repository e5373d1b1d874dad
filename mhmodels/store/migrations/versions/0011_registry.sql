alter table ops.models rename to model_versions;
alter table ops.promotions rename to model_promotions;
alter table ops.model_versions add column kind text not null default 'crisis', alter column build_id drop not null;
comment on table ops.model_versions is 'The registry: one row for each trained crisis model and note classifier.';

insert into ops.model_versions (kind, model_version, model, trained_at, seen_until, checksum, card, deleted_at)
select
    'notes' as kind,
    model_version,
    model,
    trained_at,
    (card ->> 'data_cutoff')::date as seen_until,
    checksum,
    card,
    deleted_at
from ops.note_models;
insert into ops.model_promotions (model_version, promoted_at, is_rollback, reason)
select
    model_version,
    chosen_at,
    false as is_rollback,
    'chosen' as reason
from ops.note_models
where chosen_at is not null
order by chosen_at;
alter table coding.runs drop constraint runs_model_version_fkey,
add foreign key (model_version) references ops.model_versions;
drop table ops.note_models;

create view ops.models as
select model_version, model, trained_at, build_id, seen_until, checksum, card, deleted_at -- noqa: LT09
from ops.model_versions
where kind = 'crisis';
comment on view ops.models is 'The crisis models in the registry.';

create view ops.promotions as
select * from ops.model_promotions
where model_version in (select models.model_version from ops.models);
comment on view ops.promotions is 'Each change of the crisis models'' champion, which is that of the latest row.';

create view ops.note_models as
select
    versions.model_version,
    versions.model,
    versions.trained_at,
    (
        select max(chosen.promoted_at) from ops.model_promotions as chosen
        where chosen.model_version = versions.model_version
    ) as chosen_at,
    versions.checksum,
    versions.card,
    versions.deleted_at
from ops.model_versions as versions
where versions.kind = 'notes';
comment on view ops.note_models is 'The note classifiers in the registry. The one in use was chosen last.';

-- A card's split is train, validation and test.
update ops.model_versions
set card = replace(replace(replace(card::text, '"fit":', '"train":'), '"tune":', '"validation":'), '"gate":', '"test":')::jsonb -- noqa: LT05
where card ? 'split';
update study.studies
set card = replace(replace(replace(card::text, '"fit":', '"train":'), '"tune":', '"validation":'), '"gate":', '"test":')::jsonb; -- noqa: LT05
