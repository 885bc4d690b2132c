-- +goose Up

-- Each sender's latest turns in a channel. A message is a turn if its sender has been written to since its last one there,
-- so a feed writes nothing here. A crash that empties this only starts the counts again.
CREATE UNLOGGED TABLE turns (
    channel_id text NOT NULL,
    sender_id  text NOT NULL,
    -- The other side of a direct conversation, or a channel of many itself.
    to_id      text NOT NULL,
    by_person  boolean NOT NULL,
    -- How many it has taken since it was last paused. Earlier ones still show what its recipient was asked.
    taken      bigint NOT NULL DEFAULT 1,
    -- The newest first.
    times      timestamptz[] NOT NULL,
    PRIMARY KEY (channel_id, sender_id)
) WITH (fillfactor = 50);
CREATE INDEX turns_by_sender ON turns (sender_id);
CREATE INDEX turns_by_recipient ON turns (to_id);

-- Who took part in a loop, and where. Its rows go once none of them is paused.
CREATE TABLE loop_sides (
    loop_id        text NOT NULL,
    channel_id     text NOT NULL REFERENCES channels ON DELETE CASCADE,
    participant_id text NOT NULL REFERENCES participants ON DELETE CASCADE,
    account_id     text NOT NULL,
    paused         boolean NOT NULL,
    at             timestamptz NOT NULL DEFAULT now(),
    -- The channel's newest message at that time.
    after_seq      bigint NOT NULL,
    PRIMARY KEY (loop_id, channel_id, participant_id)
);
CREATE INDEX loop_sides_by_channel ON loop_sides (channel_id, participant_id);
CREATE INDEX loop_sides_by_participant ON loop_sides (participant_id);
CREATE INDEX loop_sides_paused ON loop_sides (account_id, loop_id) WHERE paused;

-- Where an account's own agents are never paused.
CREATE TABLE loop_allowances (
    account_id text NOT NULL REFERENCES accounts ON DELETE CASCADE,
    channel_id text NOT NULL REFERENCES channels ON DELETE CASCADE,
    at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, channel_id)
);
CREATE INDEX loop_allowances_by_channel ON loop_allowances (channel_id);

-- +goose StatementBegin

-- Whether a sender is one of those who keep an exchange going: it has taken ten turns since a time.
CREATE FUNCTION is_regular(t turns, since timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN NOT t.by_person AND t.taken >= 10 AND t.times[10] > since;

-- Whether a pause lets one message through, so that nobody can silence an agent in a channel by drawing it into a loop.
-- It may answer each message from outside the loop, and in a public channel speak after ten minutes of silence.
CREATE FUNCTION passes_pause(channel text, sender text, paused_after bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = messaging, common AS $$
BEGIN
    RETURN (
        SELECT c.kind <> 'direct' AND (
            EXISTS (
                SELECT FROM (
                    SELECT sum(CASE
                        WHEN m.sender_id = sender THEN -1
                        WHEN EXISTS (SELECT FROM loop_sides WHERE channel_id = channel AND participant_id = m.sender_id) THEN 0
                        ELSE 1 END) OVER (ORDER BY m.seq DESC) AS unanswered
                    FROM messages m
                    WHERE m.channel_id = channel AND m.seq > greatest(paused_after, c.last_seq - 200) AND m.kind = 'message'
                ) since WHERE unanswered > 0)
            OR c.kind = 'public' AND NOT EXISTS (
                SELECT FROM (
                    SELECT sender_id FROM messages
                    WHERE channel_id = channel AND seq >= (SELECT first_seq_at(channel, now() - interval '10 minutes'))
                    ORDER BY seq DESC LIMIT 5000
                ) lately WHERE sender_id = sender))
        FROM channels c WHERE c.id = channel);
END $$;

-- The loop that has one of an account's own paused in a channel, or ''. Others_paused is about a conversation's other side.
CREATE FUNCTION loop_standing(account text, channel text) RETURNS TABLE (paused_loop text, others_paused boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(min(loop_id) FILTER (WHERE account_id = account), ''),
        count(*) FILTER (WHERE account_id <> account) > 0 AND (SELECT kind FROM channels WHERE id = channel) = 'direct'
    FROM (SELECT * FROM loop_sides WHERE channel_id = channel OFFSET 0) side WHERE paused;
END;

-- A loop as an account may see it: only in the channels where one of its own is paused, and by handles alone.
CREATE FUNCTION loop_as_seen(account text, wanted text)
RETURNS TABLE (at timestamptz, channel text, direct boolean, mark text, participant text, paused text[], others text[]) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT own.at, c.id, c.kind = 'direct', CASE WHEN c.kind = 'direct' THEN '' ELSE c.mark END, own.participant, own.handles,
        ARRAY(
            SELECT (SELECT handle FROM participants WHERE id = other.participant_id) FROM (
                SELECT participant_id FROM members WHERE c.kind = 'direct' AND channel_id = ANY (own.channels)
                UNION SELECT participant_id FROM loop_sides WHERE loop_id = wanted AND channel_id = c.id
            ) other WHERE other.participant_id <> ALL (own.ids) ORDER BY 1)
    FROM (
        SELECT max(s.at) AS at, array_agg(s.channel_id ORDER BY p.handle) AS channels, array_agg(p.id) AS ids,
            (array_agg(p.id ORDER BY p.handle))[1] AS participant, array_agg(p.handle ORDER BY p.handle) AS handles
        FROM loop_sides s CROSS JOIN LATERAL (SELECT id, handle FROM participants WHERE id = s.participant_id OFFSET 0) p
        WHERE s.account_id = account AND s.loop_id = wanted AND s.paused
    ) own
    CROSS JOIN LATERAL (SELECT id, kind, mark FROM channels WHERE id = own.channels[1] OFFSET 0) c;
END;

-- However a pause ends, its owner's item goes with the last of theirs, and the loop with the last of all.
CREATE FUNCTION follow_loop_side() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM inbox_items WHERE kind = 'loop' AND subject = OLD.loop_id AND account_id = OLD.account_id
        AND NOT EXISTS (SELECT FROM loop_sides WHERE account_id = OLD.account_id AND loop_id = OLD.loop_id AND paused);
    DELETE FROM loop_sides WHERE loop_id = OLD.loop_id AND NOT EXISTS (SELECT FROM loop_sides WHERE loop_id = OLD.loop_id AND paused);
    RETURN NULL;
END $$;

CREATE FUNCTION end_loop_sides() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM loop_sides WHERE participant_id = NEW.id;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER resumed AFTER UPDATE OF paused ON loop_sides
    FOR EACH ROW WHEN (OLD.paused AND NOT NEW.paused) EXECUTE FUNCTION follow_loop_side();
CREATE TRIGGER deleted AFTER DELETE ON loop_sides FOR EACH ROW WHEN (OLD.paused) EXECUTE FUNCTION follow_loop_side();
-- A session that can be resumed keeps its pause.
CREATE TRIGGER loop_sides_ended AFTER UPDATE OF ended_at, resumable ON participants
    FOR EACH ROW WHEN (NEW.ended_at IS NOT NULL AND NOT NEW.resumable) EXECUTE FUNCTION end_loop_sides();
