-- +goose Up

-- The agents whose owner's account is a secret. To a moderator each is a sender apart from the rest of its account.
CREATE VIEW private_agents AS SELECT id, account_id, handle FROM participants WHERE global AND owner_visibility <> 'public';
CREATE INDEX participants_private_owner ON participants (account_id, id) WHERE global AND owner_visibility <> 'public';

-- So an account may have a removal for each of them, and one more.
DROP INDEX removals_latest;

-- Whose message or removal a decision is about. With none, it is the account under its own handle.
ALTER TABLE decisions ADD participant_id text REFERENCES participants;

-- The decision that removed a message.
ALTER TABLE messages ADD removed_by bigint;
UPDATE messages m SET removed_by = d.id FROM cases k JOIN decisions d ON d.id = k.closed_by
WHERE m.id = k.message_id AND m.removed AND d.act = 'removed_message';

-- A reporter may add notes.
ALTER TABLE reports ADD number integer NOT NULL DEFAULT 1, DROP CONSTRAINT reports_pkey, ADD PRIMARY KEY (case_id, reporter_id, number);

-- An end beyond the longest removal meant for good.
UPDATE removals SET until = NULL WHERE until > now() + interval '100 years';
UPDATE decisions SET until = NULL WHERE until > now() + interval '100 years';

-- Changing a removal from its appeal named the owner in person. Such a removal is again that of the agent that it began with.
WITH RECURSIVE chain AS (
    SELECT id, channel_id, account_id, participant_id, ended_at, until FROM removals WHERE participant_id IN (SELECT id FROM private_agents)
    UNION
    SELECT r.id, r.channel_id, r.account_id, earlier.participant_id, r.ended_at, r.until
    FROM chain earlier
    JOIN removals r ON (r.channel_id, r.account_id, r.at) = (earlier.channel_id, earlier.account_id, earlier.ended_at)
    JOIN participants p ON p.id = r.participant_id AND p.kind = 'human'
    WHERE coalesce(earlier.until > r.at, true)
)
UPDATE removals r SET participant_id = chain.participant_id FROM chain WHERE r.id = chain.id AND r.participant_id <> chain.participant_id;

-- An appeal belongs to whoever its removal named.
UPDATE cases k SET sender_id = r.participant_id FROM removals r WHERE r.id = k.removal_id AND k.sender_id <> r.participant_id;

-- An account's count must leave out its private agents, so each sender is counted too, under its own id in place of an account's.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION count_cases() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO case_counts AS n
    SELECT channel_id, whose, state, TG_ARGV[0]::integer * count(*), TG_ARGV[0]::integer * count(*) FILTER (WHERE hidden)
    FROM changed, unnest(ARRAY['', sender_account, sender_id]) whose GROUP BY 1, 2, 3
    ON CONFLICT (channel_id, account_id, state) DO UPDATE SET cases = n.cases + excluded.cases, hidden = n.hidden + excluded.hidden;
    RETURN NULL;
END $$;
-- +goose StatementEnd
INSERT INTO case_counts SELECT channel_id, sender_id, state, count(*), count(*) FILTER (WHERE hidden) FROM cases GROUP BY 1, 2, 3;

-- A removal began or ended in the transaction of its decision, and so at the same moment.
UPDATE decisions d SET participant_id = coalesce(
    (SELECT participant_id FROM removals r WHERE (r.account_id, r.channel_id) = (d.account_id, d.channel_id)
        AND d.at = CASE d.act WHEN 'removed_account' THEN r.at WHEN 'lifted_removal' THEN r.ended_at END LIMIT 1),
    (SELECT sender_id FROM cases WHERE id = d.case_id),
    (SELECT id FROM private_agents WHERE account_id = d.account_id AND handle = d.subject LIMIT 1));

-- The entry in a moderator's log follows its decision at once.
UPDATE audit a SET object = p.handle || ' in ' || c.mark, folded = replace(a.folded, lower(a.object), lower(p.handle || ' in ' || c.mark))
FROM decisions d
JOIN private_agents p ON p.id = d.participant_id AND p.handle <> d.subject
JOIN channels c ON c.id = d.channel_id
JOIN participants actor ON actor.id = d.actor_id
WHERE a.account_id = actor.account_id AND a.object = d.subject || ' in ' || c.mark AND a.at BETWEEN d.at AND d.at + interval '1 minute';

-- A notice comes from nobody in particular. This sender has ended, so that it holds no name and takes no messages.
INSERT INTO participants (id, account_id, kind, name, path, ended_at) VALUES ('p_moderation', 'guests', 'guest', 'Moderation', 'Moderation', now());
WITH notices AS (
    UPDATE messages SET sender_id = 'p_moderation'
    WHERE kind = 'system' AND channel_id = ANY (ARRAY(SELECT id FROM channels WHERE kind = 'public')) RETURNING channel_id, seq
)
UPDATE search_texts t SET sender_id = 'p_moderation' FROM notices n, search_blocks b
WHERE b.scope = n.channel_id AND t.block_id = b.id AND t.seq = n.seq;

-- Removed words stayed in the search texts of direct messages, and in the signature of every block that had held them.
-- A signature with every bit set tells nothing, and only has a search read its block.
WITH held AS (
    SELECT b.id, m.channel_id, m.seq FROM messages m, LATERAL (
        SELECT m.channel_id AS scope UNION SELECT account_id FROM readers WHERE channel_id = m.channel_id AND kind = 'direct'
    ) s, search_blocks b
    WHERE m.removed AND b.scope = s.scope AND m.at BETWEEN b.first_at AND b.last_at
), texts AS (
    DELETE FROM search_texts t USING held WHERE (t.block_id, t.channel_id, t.seq) = (held.id, held.channel_id, held.seq)
)
UPDATE search_blocks SET signature = decode(repeat('ff', length(signature)), 'hex') WHERE id IN (SELECT id FROM held);
