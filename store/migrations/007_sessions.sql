-- +goose Up

-- A session names its login in a column, so that one query finds both. It is over when that login is.
ALTER TABLE sessions RENAME TO encoded_sessions;
ALTER INDEX sessions_pkey RENAME TO encoded_sessions_pkey;

CREATE TABLE sessions (
    -- The hash of the browser's cookie.
    hash     bytea PRIMARY KEY,
    login_id text NOT NULL,
    -- What the next page says of an act that led to it.
    toast    text NOT NULL DEFAULT ''
);

-- The old rows have the same hash in base64, and a login's id among their encoded values, beside a toast that could hold any text.
INSERT INTO sessions (hash, login_id)
SELECT decode(translate(token, '-_', '+/') || '=', 'base64'), ids[1]
FROM (
    SELECT token, ARRAY(SELECT (regexp_matches(encode(data, 'escape'), 'login_[0-9a-z]{26}', 'g'))[1]) AS ids
    FROM encoded_sessions WHERE expiry > now()
) named
WHERE cardinality(ids) = 1;

DROP TABLE encoded_sessions;
