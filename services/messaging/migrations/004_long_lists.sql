-- +goose Up

CREATE INDEX participants_by_age ON participants (account_id, created_at, id) WHERE ended_at IS NULL;
CREATE INDEX participants_by_handle ON participants (lower(handle));
CREATE INDEX participants_ever ON participants (account_id, id);
CREATE INDEX channels_public ON channels ((lower(name) COLLATE "C")) WHERE kind = 'public';
CREATE INDEX names_by_account ON names (account_id);
CREATE INDEX listeners_ended_keys ON listeners (account_id) WHERE is_key AND ended_at IS NOT NULL;
CREATE INDEX members_with_roles ON members (channel_id) WHERE poster OR moderator;

-- These hold all that their counts need, so that no case is read.
CREATE INDEX cases_by_participant ON cases (channel_id, sender_id, state, changed_at, id) INCLUDE (hidden, sender_account);
CREATE INDEX cases_closed ON cases (channel_id, changed_at) INCLUDE (opened_at, hidden, sender_account) WHERE state <> 'open' AND closed_by IS NOT NULL;
CREATE INDEX decisions_on_reports ON decisions (account_id, channel_id) WHERE act IN ('dismissed', 'reopened');

CREATE TABLE decision_counts (
    channel_id text PRIMARY KEY,
    decisions  bigint NOT NULL
) WITH (fillfactor = 50);
INSERT INTO decision_counts SELECT channel_id, count(*) FROM decisions GROUP BY 1;

-- +goose StatementBegin
CREATE FUNCTION count_decisions() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO decision_counts AS n SELECT channel_id, count(*) FROM added GROUP BY 1
    ON CONFLICT (channel_id) DO UPDATE SET decisions = n.decisions + excluded.decisions;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_added AFTER INSERT ON decisions REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_decisions();
