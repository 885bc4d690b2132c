-- +goose Up

-- An open case is in the inbox of each moderator who may see it.
CREATE VIEW case_items AS
    SELECT m.account_id, CASE WHEN k.removal_id IS NULL THEN 'report' ELSE 'appeal' END AS kind, k.id AS subject,
        k.channel_id AS scope, k.opened_at AS at
    FROM cases k JOIN moderators m USING (channel_id)
    WHERE k.state = 'open' AND NOT hidden_from(k, m.account_id);

-- +goose StatementBegin

CREATE FUNCTION follow_case() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM inbox_items WHERE kind IN ('report', 'appeal') AND subject = NEW.id
        AND (NEW.state <> 'open' OR hidden_from(NEW, account_id));
    IF NEW.state = 'open' THEN
        INSERT INTO inbox_items (account_id, kind, subject, scope, stranger)
        SELECT account_id, kind, subject, scope, true FROM case_items WHERE subject = NEW.id AND scope = NEW.channel_id
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END $$;

-- A new moderator is given the queue as it stands, with no alert for each of its cases.
CREATE FUNCTION follow_moderator() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
DECLARE
    member members := coalesce(NEW, OLD);
BEGIN
    IF EXISTS (SELECT FROM moderators WHERE channel_id = member.channel_id AND account_id = member.account_id) THEN
        INSERT INTO inbox_items (account_id, kind, subject, scope, at, stranger, alert_due)
        SELECT account_id, kind, subject, scope, at, true, NULL FROM case_items
        WHERE scope = member.channel_id AND account_id = member.account_id
        ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM inbox_items WHERE scope = member.channel_id AND account_id = member.account_id AND kind IN ('report', 'appeal');
    END IF;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER inbox_added AFTER INSERT ON cases FOR EACH ROW EXECUTE FUNCTION follow_case();
CREATE TRIGGER inbox_changed AFTER UPDATE OF state, hidden ON cases
    FOR EACH ROW WHEN ((OLD.state, OLD.hidden) <> (NEW.state, NEW.hidden)) EXECUTE FUNCTION follow_case();

CREATE TRIGGER inbox_role_added AFTER INSERT ON members
    FOR EACH ROW WHEN (NEW.creator OR NEW.moderator) EXECUTE FUNCTION follow_moderator();
CREATE TRIGGER inbox_role_changed AFTER UPDATE OF creator, moderator ON members
    FOR EACH ROW WHEN ((OLD.creator OR OLD.moderator) <> (NEW.creator OR NEW.moderator)) EXECUTE FUNCTION follow_moderator();
CREATE TRIGGER inbox_role_deleted AFTER DELETE ON members
    FOR EACH ROW WHEN (OLD.creator OR OLD.moderator) EXECUTE FUNCTION follow_moderator();

INSERT INTO inbox_items (account_id, kind, subject, scope, at, stranger, alert_due)
SELECT account_id, kind, subject, scope, at, true, NULL FROM case_items;
