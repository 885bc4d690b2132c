-- +goose Up

-- Someone who joins or rises is given what is open, with no alert for each. Only the items that the change can affect are read.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION follow_member() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
DECLARE
    -- Reviews and comments, which may be thousands, are for a member as for a lead: see item_recipients.
    -- An update that keeps the role follows archiving or restoring, which affects them all.
    unaffected text[] := CASE WHEN OLD.role NOT IN ('viewer', NEW.role) THEN '{handoff,comment}' ELSE '{}' END;
BEGIN
    IF TG_OP = 'DELETE' OR NEW.role = 'viewer' THEN
        DELETE FROM inbox_items WHERE scope = OLD.project_id::text AND account_id = OLD.account_id;
        RETURN NULL;
    END IF;
    DELETE FROM inbox_items item
    WHERE scope = NEW.project_id::text AND account_id = NEW.account_id AND kind <> ALL (unaffected) AND NOT EXISTS (
        SELECT FROM item_recipients r
        WHERE r.kind = item.kind AND r.subject = item.subject::uuid AND r.account_id = NEW.account_id OFFSET 0);
    INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, at, alert_due)
    SELECT account_id, kind, subject, project_id, urgent, at, NULL FROM item_recipients
    WHERE project_id = NEW.project_id AND account_id = NEW.account_id AND kind <> ALL (unaffected)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd
