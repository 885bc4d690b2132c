-- This comes before each script, so that all of them draw from the same 20,000 words, a few of them often.
SELECT setseed(:seed);

CREATE TEMP TABLE vocabulary ON COMMIT DROP AS
SELECT string_to_array('the tests pass and change is ready for review build deploy failed 用户 設定', ' ')
    || array_agg(substr(translate(md5(random()::text), '0123456789', 'eiouarstln'), 1, 3 + (random() * 6)::int)) AS words
FROM generate_series(1, 20000);
