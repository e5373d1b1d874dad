alter table study.comparisons add column auroc_gain float8,
add column auroc_gain_low float8, add column auroc_gain_high float8;
alter table study.note_cohorts add column auroc_gain float8,
add column auroc_gain_low float8, add column auroc_gain_high float8;
comment on table study.comparisons is 'The model with the best AUPRC on the validation weeks against each other one.';
comment on column study.comparisons.delong_p is
'The paper''s test. It takes patient-weeks for independent, and so is too small: go by auroc_gain''s interval.';

update study.studies set
    card = card || jsonb_build_object(
        'best_picked_on', 'test',
        'best', coalesce(
            (
                select accuracy.model from study.accuracy
                where accuracy.study_id = studies.study_id
                order by accuracy.auprc_mean desc nulls last limit 1
            ),
            card -> 'models' ->> 0
        )
    );
