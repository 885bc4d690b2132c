-- +goose Up

-- How many direct conversations each account has. One is made together with its first message, and never deleted.
CREATE TABLE conversation_counts (
    account_id    text PRIMARY KEY,
    conversations integer NOT NULL
) WITH (fillfactor = 50);
INSERT INTO conversation_counts SELECT account_id, count(*) FROM readers WHERE last_at IS NOT NULL GROUP BY 1;

-- +goose StatementBegin
CREATE FUNCTION count_conversation() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO conversation_counts AS n SELECT DISTINCT account_id, 1 FROM participants WHERE id = ANY (string_to_array(NEW.mark COLLATE "default", ' ')) ORDER BY 1
    ON CONFLICT (account_id) DO UPDATE SET conversations = n.conversations + 1;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- Deferred, so that the counts are the last that a transaction locks.
CREATE CONSTRAINT TRIGGER counted AFTER INSERT ON channels DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.kind = 'direct') EXECUTE FUNCTION count_conversation();
