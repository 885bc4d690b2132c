-- +goose Up

-- +goose StatementBegin

-- The number up to which all that follows after_seq is the participant's own. A cursor that stands there has nothing to step over.
CREATE FUNCTION past_own(channel text, participant text, after_seq bigint) RETURNS TABLE (seq bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(
        (SELECT m.seq - 1 FROM messages m WHERE channel_id = channel AND m.seq > after_seq AND sender_id <> participant ORDER BY m.seq LIMIT 1),
        (SELECT m.seq FROM messages m WHERE channel_id = channel AND m.seq > after_seq ORDER BY m.seq DESC LIMIT 1),
        after_seq);
END;

-- A post in a channel of many is announced once, to the channel. So an open wait must hear of each that its participant joins.
CREATE FUNCTION announce_joined() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM notify_participant(NEW.participant_id, 'joined') FROM channels WHERE id = NEW.channel_id AND kind <> 'direct';
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER joined AFTER INSERT ON members FOR EACH ROW EXECUTE FUNCTION announce_joined();

UPDATE members m SET acked_seq = (SELECT seq FROM past_own(m.channel_id, m.participant_id, m.acked_seq))
WHERE participant_id = (SELECT sender_id FROM messages WHERE channel_id = m.channel_id AND seq = m.acked_seq + 1);

-- The numbers from first_seq to last_seq whose texts fit a page of so many bytes, taking the nearest to the anchor first.
-- +goose StatementBegin
CREATE FUNCTION page_within(channel text, first_seq bigint, last_seq bigint, anchor bigint, bytes bigint)
RETURNS TABLE (low bigint, high bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT min(seq), max(seq) FROM (
        SELECT seq, sum(size) OVER (ORDER BY abs(seq - anchor), seq ROWS UNBOUNDED PRECEDING) - size AS before
        FROM (
            SELECT seq, octet_length(text) AS size FROM messages WHERE channel_id = channel AND seq BETWEEN first_seq AND last_seq OFFSET 0
        ) sized
    ) nearest WHERE before < bytes;
END;
-- +goose StatementEnd
