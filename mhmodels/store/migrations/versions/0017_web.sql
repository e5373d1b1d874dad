-- noqa: disable=LT09
create schema staff;
comment on schema staff is 'The web app''s accounts, and what their holders wrote and read. No reader is granted it.';

create table staff.accounts (
    account_id integer generated always as identity primary key,
    name text not null unique,
    roles text[] not null,
    teams text[] collate "C" not null,
    coordinators text[] not null,
    password_hash text,
    subject text,
    is_suspended boolean not null default false,
    removed_at timestamptz
);
comment on table staff.accounts is 'One row for each person who may sign in, or who did and is named in a record here.';
comment on column staff.accounts.coordinators is 'The values of referrals.care_coordinator whose patients are theirs.';
comment on column staff.accounts.password_hash is 'Empty for an account that uses the trust''s sign-in.';
comment on column staff.accounts.is_suspended is 'After a restore, until `mhmodels users resume`.';
comment on column staff.accounts.subject is 'The OpenID Connect subject that first signed in to it. No other can.';

create table staff.sessions (
    token_hash bytea primary key,
    account_id integer not null references staff.accounts on delete cascade,
    started_at timestamptz not null default now(),
    seen_at timestamptz not null default now()
);
comment on table staff.sessions is 'One row for each sign-in. It ends after 60 idle minutes, or 12 hours.';

create table staff.failed_sign_ins (
    name_hash bytea not null,
    address text not null,
    tried_at timestamptz not null default now()
);
comment on table staff.failed_sign_ins is 'The last 15 minutes'' failures. A name is hashed, as it may be a password.';

create table staff.reviews (
    review_id integer generated always as identity primary key,
    week date not null,
    team text collate "C" not null,
    patient_id text collate "C" not null,
    stage text not null check (stage in ('decision', 'outcome')),
    agreed boolean,
    answer text not null,
    comment text not null,
    seen_id integer not null,
    account_id integer not null references staff.accounts,
    written_at timestamptz not null default now()
);
create index reviews_by_patient on staff.reviews (patient_id, week);
create index reviews_by_team on staff.reviews (team, week);
alter table staff.reviews alter column comment set statistics 0;
comment on table staff.reviews is 'Every version of each stage of each review. No row is ever changed.';
comment on column staff.reviews.seen_id is 'The latest version that its author had seen, which it replaces.';

create table staff.coding_decisions (
    decision_id integer generated always as identity primary key,
    patient_id text collate "C" not null,
    diagnosis_group text not null,
    finding text not null,
    answer text not null,
    account_id integer not null references staff.accounts,
    written_at timestamptz not null default now()
);
create index coding_decisions_by_finding on staff.coding_decisions (patient_id, diagnosis_group);
comment on table staff.coding_decisions is 'What coders made of the audit''s findings. The latest for each stands.';

create table staff.access_log (
    entry_id bigint generated always as identity primary key,
    viewed_at timestamptz not null default now(),
    account_id integer not null references staff.accounts,
    page text not null,
    team text,
    patient_ids text[] collate "C" not null default '{}'
);
create index access_log_by_patient on staff.access_log using gin (patient_ids);
create index access_log_by_account on staff.access_log (account_id, entry_id);
alter table staff.access_log alter column patient_ids set statistics 0;
comment on table staff.access_log is 'One row for each sign-in, and each page that showed patients, with their ids.';

alter table risk.feedback add column was_listed boolean not null default true,
add column decision text, add column outcome text;
create index feedback_awaiting_outcome on risk.feedback (patient_id, week)
where decision != 'no_change' and outcome is null;
comment on table risk.feedback is 'One row for each week, team and patient on whom the team gave an answer.';
comment on column risk.feedback.was_listed is 'False for a review in the web app of a patient who was not listed.';
comment on column risk.feedback.decision is
'From the web app: no_change, contact, appointment, care_plan, medical_review, crisis_team or other.';
comment on column risk.feedback.outcome is 'From the web app: done, not_reached, crisis_first or not_done.';

-- Who is asking. Each request gives its session's token in the setting mhmodels.token.
create view staff.open_sessions as
select * from staff.sessions
where seen_at > now() - interval '60 minutes' and started_at > now() - interval '12 hours';

create view staff.signed_in as
select accounts.*, open_sessions.token_hash from staff.open_sessions
inner join staff.accounts on open_sessions.account_id = accounts.account_id
where
    open_sessions.token_hash = sha256(convert_to(current_setting('mhmodels.token', true), 'UTF8'))
    and accounts.removed_at is null;

create function staff.has_role(variadic wanted text[]) returns boolean
language plpgsql stable security definer set search_path = ''
as 'begin return exists (select from staff.signed_in where roles && wanted); end';

-- As for a team role, a team leads to its successor from the week in which their caseloads became one.
create function staff.own_teams() returns table (team text, first_week date)
language plpgsql stable security definer set search_path = '' rows 3
as $$
begin
    return query
    with recursive own (code, since) as (
        select unnest(teams), date '0001-01-01' from staff.signed_in where roles && array['coordinator', 'manager']
        union
        select successor, greatest(since, successions.first_week)
        from own join ops.successions on successions.team = code
    )
    select code, min(since) from own group by 1;
end
$$;

-- Empty in shadow mode, and while the newest list is withdrawn.
create view staff.current_run as
select runs.run_id, runs.week, runs.patients_scored, updates.records_until, updates.contacts_until
from care.updates
inner join risk.runs on updates.run_id = runs.run_id
inner join ops.released_runs on runs.run_id = released_runs.run_id
where ops.is_live() and runs.status = 'published';

create function staff.current_teams() returns text[] language plpgsql stable security definer set search_path = ''
as 'begin return array(select team from staff.own_teams(), staff.current_run where week >= first_week); end';

create function staff.own_coordinators() returns text[] language plpgsql stable security definer set search_path = ''
as 'begin return array(select lower(unnest(coordinators)) from staff.signed_in); end';

create view staff.own_patients as
select * from care.caseloads
where
    team = any((select staff.current_teams())::text[])
    and (
        (select staff.has_role('manager'))
        or lower(care_coordinator) = any((select staff.own_coordinators())::text[])
    );

create view staff.managed_runs as
select runs.run_id, runs.week, own.team collate "C" as team -- noqa: RF02
from risk.runs
inner join ops.released_runs on runs.run_id = released_runs.run_id
inner join staff.own_teams() as own on runs.week >= own.first_week
where (select staff.has_role('manager') and ops.is_live());

-- Those who have opted out, where the trust does not score them. It applies to every week.
create function staff.not_to_score() returns table (patient_id text)
language plpgsql stable security definer set search_path = '' rows 10
as $$
begin
    if not (select scores_opted_out from care.updates) then
        return query
        with opted_out as (select survivor_id from raw.patients join ops.survivors using (patient_id) where opted_out)
        select survivor_id from opted_out
        union
        select merged_records.patient_id from opted_out join ops.merged_records using (survivor_id);
    end if;
end
$$;

-- Following merges takes longer than the rest of a page, so it is done only while a load has not been caught up with.
create view staff.deaths as
with state as (
    select (select max(load_id) from care.updates) is not distinct from (select max(load_id) from ops.loads)
        as is_current
)

select patient_id from care.deaths
where (select state.is_current from state)
union all
select ops.dead_patient_ids() as patient_id
where not (select state.is_current from state);

-- The code under which a team's patients are in the current week.
create function staff.team_now(code text) returns text language plpgsql stable security definer set search_path = ''
as $$
declare
    later constant text := (
        select successor from ops.successions, staff.current_run where team = code and first_week <= week
    );
begin
    return case when later is null then code else staff.team_now(later) end;
end
$$;

create function staff.is_quotable(text_hash text) returns boolean
language plpgsql stable security definer set search_path = ''
as $$
begin
    return (select coalesce(bool_and(restricted is not true), false) from raw.notes where notes.text_hash = $1::uuid);
end
$$;

create schema web;
comment on schema web is 'All that the web app''s role can use. Each view has only what the signed-in account may see.';

create view web.installation as
select
    alembic_version.version_num as format,
    keys.secret as cookie_key,
    ops.is_live() as is_live,
    exists(select from care.updates) as has_caseloads,
    exists(
        select from ops.loads
        where loads.is_simulated
    ) as is_simulated
from ops.alembic_version cross join ops.keys
where keys.purpose = 'cookies';

create view web.current_run as
select * from staff.current_run
where (select staff.has_role('coordinator', 'manager'));

create view web.published_weeks as
select * from ops.published_weeks
where run_id in (select ops.released_run_ids()) and (select staff.has_role('coordinator', 'manager'));

create view web.teams as
select own.team, teams.name, staff.team_now(own.team) as team_now
from staff.own_teams() as own
left join raw.teams on own.team = teams.team;

create view web.team_weeks as select * from staff.managed_runs;

create view web.caseloads as
select
    own.team, own.patient_id, own.link, own.record_ids, own.record_number, own.display_name, own.care_coordinator,
    own.has_referral, own.other_teams, own.recent_crisis, own.on_ward_since, own.last_contact, own.next_contact,
    case when opt_outs.patient_id is null then own.probability end as probability,
    case when opt_outs.patient_id is null then own.rank end as rank,
    case when opt_outs.patient_id is null then own.position end as position,
    opt_outs.patient_id is null and own.is_new as is_new,
    coalesce(own.not_scored, case when opt_outs.patient_id is not null then 'opted_out' end) as not_scored,
    case
        when opt_outs.patient_id is null and own.earlier_run_id in (select ops.released_run_ids())
            then own.earlier_probability
    end as earlier_probability,
    own.patient_id in (select deaths.patient_id from staff.deaths) as has_died
from staff.own_patients as own
left join staff.not_to_score() as opt_outs on own.patient_id = opt_outs.patient_id;

create view web.timelines as
select * from care.timelines
where exists (
    select from staff.own_patients
    where own_patients.patient_id = timelines.patient_id
);

create view web.scores as
select own.link, runs.week, scores.probability, not_scored.reason as not_scored
from staff.own_patients as own
cross join unnest(own.record_ids) as records (patient_id)
cross join risk.runs
left join risk.scores on runs.week = scores.week and records.patient_id = scores.patient_id and scores.is_champion
left join risk.not_scored on runs.week = not_scored.week and records.patient_id = not_scored.patient_id
where
    runs.status = 'published' and runs.run_id in (select ops.released_run_ids())
    and own.patient_id not in (select staff.not_to_score());

create view web.named_patients as
select *, patient_id in (select deaths.patient_id from staff.deaths) as has_died from ops.named_patients
where
    ((run_id, team) in (select managed_runs.run_id, managed_runs.team from staff.managed_runs)) is true
    and (section = 'in_crisis' or patient_id not in (select staff.not_to_score()));

create view web.not_scored_counts as
select * from ops.not_scored_counts
where ((run_id, team) in (select managed_runs.run_id, managed_runs.team from staff.managed_runs)) is true;

-- What explains a score is for those who have the patient now, and the managers of a team that had them listed.
-- `offset 0` has Postgres look up each row's patient, where it would otherwise gather all five years of lists first.
do $$
declare
    source record;
begin
    for source in
        values ('risk', 'reasons', 'true'), ('care', 'trends', 'true'),
            ('care', 'quotes', 'staff.is_quotable(text_hash)')
    loop
        execute format(
            $view$
            create view web.%2$s as select * from %1$s.%2$s as shown
            where run_id in (select ops.released_run_ids()) and patient_id not in (select staff.not_to_score())
            and %3$s and (
                exists (select from staff.own_patients as own where own.patient_id = shown.patient_id offset 0)
                or exists (
                    select from risk.crisis_list as listed
                    where (listed.week, listed.patient_id) = (shown.week, shown.patient_id)
                        and ((run_id, team) in (select run_id, team from staff.managed_runs)) is true
                    offset 0
                )
            )
            $view$,
            source.column1, source.column2, source.column3
        );
    end loop;
end
$$;

-- Two people who wrote without seeing each other's version both stand, until someone who has seen both writes.
-- An outcome falls when the decision that it followed is changed to another.
create view staff.review_versions as
select
    reviews.*,
    not exists (
        select from staff.reviews as later
        left join staff.reviews as replaced on later.seen_id = replaced.review_id
        where
            (later.patient_id, later.week, later.team) = (reviews.patient_id, reviews.week, reviews.team)
            and later.review_id > reviews.review_id
            and case
                when later.stage = reviews.stage then later.seen_id >= reviews.review_id
                else later.stage = 'decision' and later.answer is distinct from replaced.answer
            end
    ) as stands
from staff.reviews;

create view web.reviews as
select
    own.link, reviews.review_id, reviews.week, reviews.team, reviews.stage, reviews.agreed,
    reviews.answer, reviews.comment, reviews.written_at, reviews.stands, accounts.name as author,
    teams.name as team_name,
    case when successions.team is null then reviews.team else staff.team_now(reviews.team) end as team_now
from staff.own_patients as own
cross join unnest(own.record_ids) as records (patient_id)
inner join staff.review_versions as reviews on records.patient_id = reviews.patient_id
inner join staff.accounts on reviews.account_id = accounts.account_id
left join raw.teams on reviews.team = teams.team
left join ops.successions on reviews.team = successions.team;

create view web.awaiting_outcome as
select own.team, own.patient_id, feedback.week
from staff.own_patients as own
cross join unnest(own.record_ids) as records (patient_id)
inner join risk.feedback on records.patient_id = feedback.patient_id
where feedback.decision != 'no_change' and feedback.outcome is null and staff.team_now(feedback.team) = own.team;

-- Returns how many versions of the stage then stand, or null if this account may not write it.
create function web.add_review(
    own_link uuid, own_week date, own_team text, own_stage text, seen integer, own_agreed boolean, own_answer text,
    own_comment text
) returns integer language plpgsql security definer set search_path = ''
as $$
declare
    records constant text[] := (select record_ids from staff.own_patients where link = own_link limit 1);
    author constant integer := (select account_id from staff.signed_in);
    patient constant text := coalesce(
        (
            select min(patient_id) from staff.reviews
            where patient_id = any(records) and (week, team) = (own_week, own_team)
        ),
        (
            select min(patient_id) from risk.caseloads
            where patient_id = any(records) and (week, team) = (own_week, own_team) and own_stage = 'decision'
                and run_id in (select ops.released_run_ids())
        )
    );
begin
    if patient is null or staff.team_now(own_team) != all(staff.current_teams()) then
        return null;
    end if;
    perform pg_advisory_xact_lock(hashtextextended('mhmodels review ' || patient, 0));
    -- A form that is sent twice is stored once.
    insert into staff.reviews (week, team, patient_id, stage, agreed, answer, comment, seen_id, account_id)
    select own_week, own_team, patient collate "C", own_stage, own_agreed, own_answer, own_comment,
        coalesce(max(review_id), 0), author
    from staff.reviews
    where (patient_id, week, team, stage) = (patient, own_week, own_team, own_stage) and review_id <= seen
    except
    select week, team, patient_id, stage, agreed, answer, comment, seen_id, account_id from staff.reviews
    where patient_id = patient;

    insert into risk.feedback as stored
        (week, team, patient_id, reviewed, agreed, acted, decision, outcome, was_listed, run_id)
    select own_week, own_team, patient, true, agreed,
        case when decision = 'no_change' then false else outcome in ('done', 'not_reached') end, decision, outcome,
        exists (select from risk.crisis_list where (week, team, patient_id) = (own_week, own_team, patient)),
        (select run_id from risk.runs where week = own_week and status = 'published')
    from (
        select bool_or(agreed) as agreed,
            (array_agg(answer order by answer = 'no_change', review_id desc) filter (where stage = 'decision'))[1]
                as decision,
            (array_agg(answer order by review_id desc) filter (where stage = 'outcome'))[1] as outcome
        from staff.review_versions where (patient_id, week, team) = (patient, own_week, own_team) and stands
    ) as standing
    on conflict (week, team, patient_id) do update
    set reviewed = true, agreed = excluded.agreed, decision = excluded.decision, outcome = excluded.outcome,
        acted = coalesce(excluded.acted, case
            when stored.decision is distinct from 'no_change' and stored.outcome is null then stored.acted
        end),
        was_listed = stored.was_listed or excluded.was_listed, loaded_at = now();
    return (
        select count(*) from staff.review_versions
        where (patient_id, week, team, stage) = (patient, own_week, own_team, own_stage) and stands
    );
end
$$;

create view web.coding_audit as
select
    audit.finding, audit.patient_id, audit.record_number, audit.diagnosis_group, audit.probability, audit.codes,
    audit.notes_read, audit.first_note, audit.last_note, decided.answer, decided.author, decided.written_at,
    case when staff.is_quotable(audit.text_hash) then audit.written_on end as written_on,
    case when staff.is_quotable(audit.text_hash) then audit.sentence end as sentence
from coding.audit
left join lateral (
    select decisions.answer, decisions.written_at, accounts.name as author
    from staff.coding_decisions as decisions
    inner join staff.accounts on decisions.account_id = accounts.account_id
    where
        (decisions.patient_id, decisions.diagnosis_group, decisions.finding)
        = (audit.patient_id, audit.diagnosis_group, audit.finding)
    order by decisions.decision_id desc limit 1
) as decided on true
where (select staff.has_role('coder'));

create view web.coding_runs as
select runs.*, loads.is_simulated from coding.runs
inner join ops.loads on runs.load_id = loads.load_id
where (select staff.has_role('coder'));

create function web.add_coding_decision(text, text, text, text) returns boolean
language sql security definer set search_path = ''
as $$
    insert into staff.coding_decisions (patient_id, diagnosis_group, finding, answer, account_id)
    select patient_id, diagnosis_group, finding, $4, account_id from coding.audit, staff.signed_in
    where (patient_id, diagnosis_group, finding) = ($1, $2, $3) and 'coder' = any(roles)
    returning true
$$;

-- These hold no patient's data, and each is a whole table for the roles that it names.
do $$
declare
    source record;
begin
    for source in
        select unnest(array[
            'ops.loads', 'ops.cutoffs', 'ops.checks', 'ops.waivers', 'ops.model_versions', 'ops.model_promotions',
            'ops.recommendations', 'ops.alerts', 'ops.task_failures', 'ops.heartbeat', 'ops.released_runs', 'risk.runs'
        ]) as name, '{data}' as roles
        union all
        values ('risk.performance', '{data,safety}'), ('study.pages', '{safety}'), ('ops.modes', '{data,safety}')
    loop
        execute format(
            'create view web.%s as select * from %s where (select staff.has_role(variadic %L))',
            split_part(source.name, '.', 2), source.name, source.roles
        );
    end loop;
end
$$;

create view web.access_log as
select
    access_log.entry_id, access_log.viewed_at, accounts.name as account, access_log.page, access_log.team,
    access_log.patient_ids,
    (
        select coalesce(patients.display_id, patients.patient_id) from raw.patients
        where patients.patient_id = access_log.patient_ids[1] and cardinality(access_log.patient_ids) = 1
    ) as record_number
from staff.access_log
inner join staff.accounts on access_log.account_id = accounts.account_id
where (select staff.has_role('safety'));

create function web.records_numbered(text) returns text[] language sql stable security definer set search_path = ''
as $$
    with found as (
        select survivor_id from raw.patients join ops.survivors using (patient_id)
        where lower($1) in (lower(display_id), lower(patient_id)) and (select staff.has_role('safety'))
    )
    select array(table found union select patient_id from ops.merged_records join found using (survivor_id))
$$;

-- It fails with no session, so that the page is not sent.
create function web.log_view(text, text, text[]) returns void language sql security definer set search_path = ''
as $$
    insert into staff.access_log (account_id, page, team, patient_ids)
    values ((select account_id from staff.signed_in), $1, $2, $3)
$$;

-- An attempt counts as failed until a session starts, so that attempts made side by side cannot pass the limit.
create function web.attempt_sign_in(typed text, origin text, out is_throttled boolean, out password_hash text)
language plpgsql security definer set search_path = ''
as $$
declare
    hashed constant bytea := sha256(convert_to(typed, 'UTF8'));
begin
    perform pg_advisory_xact_lock(hashtextextended('mhmodels sign-in', 0));
    delete from staff.failed_sign_ins where tried_at < now() - interval '15 minutes';
    select count(*) filter (where name_hash = hashed) >= 5 or count(*) filter (where address = origin) >= 100
    into is_throttled from staff.failed_sign_ins;
    if not is_throttled then
        insert into staff.failed_sign_ins values (hashed, origin);
        select accounts.password_hash into password_hash from staff.accounts where name = typed and removed_at is null;
    end if;
end
$$;

-- The subject is null for an account with a password, which the caller has checked.
create function web.start_session(typed text, own_subject text, token text) returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
    account integer;
begin
    update staff.accounts set subject = own_subject
    where name = typed and removed_at is null and not is_suspended
        and (password_hash is null) = (own_subject is not null) and coalesce(subject = own_subject, true)
    returning account_id into account;
    if account is null then
        return false;
    end if;
    delete from staff.failed_sign_ins where name_hash = sha256(convert_to(typed, 'UTF8'));
    delete from staff.sessions where token_hash not in (select token_hash from staff.open_sessions);
    insert into staff.sessions (token_hash, account_id) values (sha256(convert_to(token, 'UTF8')), account);
    insert into staff.access_log (account_id, page) values (account, 'sign-in');
    return true;
end
$$;

create function web.resume_session()
returns table (name text, roles text[], coordinators text[], has_password boolean)
language plpgsql security definer set search_path = ''
as $$
begin
    update staff.sessions set seen_at = now()
    where token_hash = (select token_hash from staff.signed_in) and seen_at < now() - interval '1 minute';
    return query
    select own.name, own.roles, own.coordinators, own.password_hash is not null from staff.signed_in as own;
end
$$;

create function web.end_session() returns void language sql security definer set search_path = ''
as 'delete from staff.sessions where token_hash = (select token_hash from staff.signed_in)';

create function web.change_password(text) returns void language sql security definer set search_path = ''
as $$
    with changed as (
        update staff.accounts set password_hash = $1
        where account_id = (select account_id from staff.signed_in where password_hash is not null) returning account_id
    )
    delete from staff.sessions using changed where sessions.account_id = changed.account_id
$$;
