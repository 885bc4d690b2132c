-- +goose Up

-- Where a participant's newest message is, or '' and zero. Catching up writes this row anyway, so a send pays nothing for it.
ALTER TABLE daily_counts ADD said_in text NOT NULL DEFAULT '', ADD said_seq bigint NOT NULL DEFAULT 0;

UPDATE daily_counts d SET said_in = newest.channel_id, said_seq = newest.seq
FROM (
    SELECT DISTINCT ON (sender_id) sender_id, channel_id, seq FROM messages
    WHERE kind = 'message' AND at > now() - interval '14 days' ORDER BY sender_id, at DESC
) newest
WHERE d.participant_id = newest.sender_id;
