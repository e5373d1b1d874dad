{#
    What the operators do in a week when some fact is pending: walk back from the Monday, past those not yet known.
    These are functions because the same SQL, written out for every feature, slows the view by a sixth.
#}
{% macro create_pending_functions() %}
    create or replace function derived.count_known(
        packed_dates bigint[], after bigint, upto bigint, settled bigint, week integer
    ) returns integer language plpgsql immutable strict as $$
    declare
        place integer := width_bucket(upto, packed_dates);
        known integer := place - width_bucket(after, packed_dates);
    begin
        while packed_dates[place] > greatest(after, settled) loop
            known := known - ({{ known_week_of('packed_dates[place]') }} > week)::integer;
            place := place - 1;
        end loop;
        return known;
    end $$;

    create or replace function derived.last_known(
        packed_dates bigint[], upto bigint, week integer
    ) returns integer language plpgsql immutable strict as $$
    declare
        place integer := width_bucket(upto, packed_dates);
    begin
        while {{ known_week_of('packed_dates[place]') }} > week loop
            place := place - 1;
        end loop;
        return place;
    end $$;
{% endmacro %}
