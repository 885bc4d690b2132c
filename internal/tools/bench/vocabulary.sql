-- This comes before each script, so that all of them draw from the same 20,000 words, a few of them often.
SELECT setseed(:seed);

-- A word is computed from its rank, since picking one from a long array takes ten times as long.
CREATE OR REPLACE FUNCTION pg_temp.prose(length float) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(coalesce(
        ('{the,tests,pass,and,change,is,ready,for,review,build,deploy,failed,用户,設定}'::text[])[rank],
        translate(left(md5(rank || ' ' || :seed), 3 + rank % 7), '0123456789', 'eiouarstln')), ' ')
    FROM (SELECT floor(20000 ^ random())::int AS rank FROM generate_series(1, length::int)) drawn
$$;
