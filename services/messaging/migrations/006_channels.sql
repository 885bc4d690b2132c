-- +goose Up

-- An invitation names a participant: the account's owner, or a global agent whose owner is a secret.
-- It outlasts its acceptance, since it lets the account's later sessions join too.
ALTER TABLE invitations
    ADD named_id   text REFERENCES participants,
    ADD inviter_id text REFERENCES accounts,
    ADD accepted   boolean NOT NULL DEFAULT false;
UPDATE invitations i SET
    named_id = (
        SELECT id FROM participants p
        WHERE p.account_id = i.account_id AND (kind = 'human' OR kind = 'standing' AND lower(name) = lower(i.named) AND owner_visibility <> 'public')
        ORDER BY kind = 'human', created_at DESC LIMIT 1),
    inviter_id = (SELECT owner_id FROM channels WHERE id = i.channel_id),
    accepted = EXISTS (SELECT FROM readers WHERE channel_id = i.channel_id AND account_id = i.account_id);
DELETE FROM invitations i WHERE account_id = inviter_id
    OR NOT accepted AND EXISTS (SELECT FROM blocks WHERE account_id = i.account_id AND blocked_id = i.inviter_id);
ALTER TABLE invitations DROP CONSTRAINT invitations_pkey, DROP named, ALTER inviter_id SET NOT NULL,
    ADD PRIMARY KEY (channel_id, account_id, named_id);

-- Whether the account left against its will: put out of a private channel, or removed from a public one.
ALTER TABLE readers ADD put_out boolean NOT NULL DEFAULT false;
-- Leaving kept the invitation. Only being put out, and declining afterwards, did not.
UPDATE readers r SET put_out = true FROM channels c
WHERE c.id = r.channel_id AND r.kind = 'private' AND r.until_seq IS NOT NULL
    AND NOT EXISTS (SELECT FROM invitations WHERE channel_id = r.channel_id AND account_id = r.account_id)
    AND NOT EXISTS (
        SELECT FROM audit WHERE account_id = r.account_id AND action = 'Declined an invitation' AND split_part(object, '/#', 2) = c.name);
-- A removal's notice is the last that the removed account can read.
UPDATE readers r SET put_out = true FROM removals x, messages m
WHERE x.channel_id = r.channel_id AND x.account_id = r.account_id
    AND m.channel_id = r.channel_id AND m.seq = r.until_seq AND m.kind = 'system' AND m.at BETWEEN x.at AND x.at + interval '1 minute';

-- The messages that a participant received in a channel that it has left, for searching.
CREATE TABLE past_members (
    participant_id text NOT NULL REFERENCES participants,
    channel_id     text NOT NULL REFERENCES channels,
    joined_seq     bigint NOT NULL,
    left_seq       bigint NOT NULL,
    PRIMARY KEY (participant_id, channel_id, joined_seq)
);

-- The first message of those that served_by last claimed, which it has in hand even before its read returns.
ALTER TABLE members ADD claimed_seq bigint NOT NULL DEFAULT 0;

-- By which a repeat of create finds the channel that it made.
ALTER TABLE channels ADD client_id text;

-- Whether the signature has the letters that are words by themselves. An earlier block has them all if it has none.
ALTER TABLE search_blocks ADD has_letters boolean NOT NULL DEFAULT true;
UPDATE search_blocks SET has_letters = false WHERE id IN (SELECT block_id FROM search_texts WHERE octet_length(folded) > char_length(folded));

-- Every account sees the directory, so its changes go to one topic, whichever call made them.
-- +goose StatementBegin
CREATE FUNCTION announce_directory() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('meshdeck', 'messaging-directory directory ');
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER directory AFTER UPDATE OF visibility, path, global, title, description, ended_at ON participants FOR EACH ROW
    WHEN (NEW.kind = 'standing' AND 'public' IN (OLD.visibility, NEW.visibility)) EXECUTE FUNCTION announce_directory();
CREATE TRIGGER directory AFTER UPDATE OF handle, unlisted ON accounts FOR EACH ROW
    WHEN (OLD.unlisted <> NEW.unlisted OR NOT NEW.unlisted AND OLD.handle IS DISTINCT FROM NEW.handle) EXECUTE FUNCTION announce_directory();
CREATE TRIGGER directory AFTER INSERT OR UPDATE OF description, listed ON channels FOR EACH ROW
    WHEN (NEW.kind = 'public') EXECUTE FUNCTION announce_directory();
