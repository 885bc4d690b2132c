-- +goose Up

-- What each sender's messages take in each channel. The account is the sender's, or for a guest the one that it writes to.
CREATE TABLE space_used (
    account_id text NOT NULL,
    sender_id  text NOT NULL,
    channel_id text NOT NULL,
    guest      boolean NOT NULL,
    messages   bigint NOT NULL,
    bytes      bigint NOT NULL,
    PRIMARY KEY (sender_id, channel_id)
) WITH (fillfactor = 80);
CREATE INDEX space_used_by_account ON space_used (account_id);

CREATE TABLE account_space (
    account_id text PRIMARY KEY,
    own        bigint NOT NULL,
    guests     bigint NOT NULL
) WITH (fillfactor = 50);

-- What is still to be added to those two. A send only appends here, so that one account's senders share no row.
CREATE TABLE space_changes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id text NOT NULL,
    sender_id  text NOT NULL,
    channel_id text NOT NULL,
    guest      boolean NOT NULL,
    messages   integer NOT NULL,
    bytes      integer NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX space_changes_by_account ON space_changes (account_id);

-- The most that all messages have ever taken. PostgreSQL keeps its files at that size, and fills them again.
CREATE TABLE space_peak (
    only_row boolean PRIMARY KEY DEFAULT true,
    bytes    bigint NOT NULL
);

-- What each account's inbox says of space. The subject is account, guests or disk.
CREATE TABLE space_warnings (
    account_id text NOT NULL,
    subject    text NOT NULL,
    text       text NOT NULL,
    PRIMARY KEY (account_id, subject)
);

-- +goose StatementBegin

-- Whose space a sender's messages in a channel take. Once a guest's conversation has lost its members, the counts so far say.
CREATE FUNCTION payer(sender text, channel text) RETURNS TABLE (account_id text, guest boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT CASE WHEN p.kind <> 'guest' THEN p.account_id ELSE coalesce(
            (SELECT account_id FROM members WHERE channel_id = channel AND participant_id <> sender LIMIT 1),
            (SELECT account_id FROM space_used WHERE sender_id = sender AND channel_id = channel),
            (SELECT account_id FROM space_changes WHERE sender_id = sender AND channel_id = channel LIMIT 1),
            p.account_id) END,
        p.kind = 'guest'
    FROM participants p WHERE p.id = sender;
END;

-- A message counts 256 bytes besides its words, and nothing once those are gone. So a retention keeps an account under its quota.
-- A notice is nobody's, and nobody could erase it.
CREATE FUNCTION space_of(kind text, text text, choices text[], removed boolean) RETURNS integer LANGUAGE sql STABLE
    RETURN CASE WHEN NOT removed AND kind <> 'system'
        THEN 256 + octet_length(text) + coalesce(octet_length(array_to_string(choices, '')), 0) ELSE 0 END;

CREATE FUNCTION note_space_change() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
DECLARE
    sender text := coalesce(NEW.sender_id, OLD.sender_id);
    channel text := coalesce(NEW.channel_id, OLD.channel_id);
    before integer := space_of(OLD.kind, OLD.text, OLD.choices, OLD.removed);
    after integer := space_of(NEW.kind, NEW.text, NEW.choices, NEW.removed);
BEGIN
    INSERT INTO space_changes (account_id, sender_id, channel_id, guest, messages, bytes)
    SELECT account_id, sender, channel, guest, (after > 0)::int - (before > 0)::int, after - before
    FROM payer(sender, channel) WHERE after <> before;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER space_changed AFTER INSERT OR DELETE OR UPDATE OF text, removed ON messages
    FOR EACH ROW EXECUTE FUNCTION note_space_change();

INSERT INTO space_used (account_id, sender_id, channel_id, guest, messages, bytes)
SELECT account_id, sender_id, channel_id, guest, messages, bytes
FROM (
    SELECT sender_id, channel_id, count(*) AS messages, sum(space_of(kind, text, choices, removed)) AS bytes FROM messages
    WHERE NOT removed AND kind <> 'system' GROUP BY 1, 2
) sent, payer(sender_id, channel_id);
INSERT INTO account_space
SELECT account_id, coalesce(sum(bytes) FILTER (WHERE NOT guest), 0), coalesce(sum(bytes) FILTER (WHERE guest), 0) FROM space_used GROUP BY 1;
