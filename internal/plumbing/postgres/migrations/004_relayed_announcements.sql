-- +goose Up

-- Tells every replica's subscribers to a topic of a change, once the transaction has ended. No argument may be a user's text.
-- A server's connection is sent a notice, which the server passes on itself, since NOTIFY would have commits take turns.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION announce(topic text, kind text, id text) RETURNS void LANGUAGE plpgsql VOLATILE STRICT AS $$
BEGIN
    IF current_setting('meshdeck.has_bus', true) = 'true' THEN
        RAISE INFO USING MESSAGE = topic || ' ' || kind || ' ' || id, ERRCODE = 'MD001';
    ELSE
        PERFORM pg_notify('meshdeck', topic || ' ' || kind || ' ' || id);
    END IF;
END $$;
-- +goose StatementEnd
