{#
    What the operators do in a week when some fact is pending: walk back from the Monday, past those not yet known,
    and add the superseded facts that were known then.
    These are functions because the same SQL, written out for every feature, slows the view by a sixth.
#}
{% macro create_pending_functions() %}
    create or replace function derived.count_known(
        dates bigint[], after bigint, upto bigint, settled bigint, week integer
    ) returns integer language plpgsql immutable strict as $$
    declare
        place integer := width_bucket(upto, dates);
        known integer := place - width_bucket(after, dates);
    begin
        while dates[place] > greatest(after, settled) loop
            known := known - ({{ known_week_of('dates[place]') }} > week)::integer;
            place := place - 1;
        end loop;
        return known;
    end $$;

    create or replace function derived.last_day_known(
        dates bigint[], upto bigint, week integer
    ) returns integer language plpgsql immutable strict as $$
    declare
        place integer := width_bucket(upto, dates);
    begin
        while {{ known_week_of('dates[place]') }} > week loop
            place := place - 1;
        end loop;
        return {{ event_day_of('dates[place]') }};
    end $$;

    create or replace function derived.known_then(superseded bigint[], week integer)
    returns bigint[] language plpgsql immutable strict as $$
    begin
        return array(
            select fact >> 34 from unnest(superseded) as fact
            where week >= fact >> 17 & 131071 and week < fact & 131071
        );
    end $$;

    create or replace function derived.count_then(facts bigint[], signal bigint, after bigint)
    returns integer language plpgsql immutable strict as $$
    begin
        return width_bucket((signal << 20) + 1048575, facts) - width_bucket((signal << 20) + (after >> 20), facts);
    end $$;

    {% for which, place in [
        ('first', 'width_bucket((signal << 20) - 1, facts) + 1'), ('last', 'width_bucket((signal << 20) + 1048575, facts)')
    ] %}
    create or replace function derived.{{ which }}_day_then(facts bigint[], signal bigint)
    returns integer language plpgsql immutable strict as $$
    declare
        fact bigint := facts[{{ place }}];
    begin
        return case when fact >> 20 = signal then fact & 1048575 end;
    end $$;
    {% endfor %}
{% endmacro %}
