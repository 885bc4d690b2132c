-- +goose Up

-- The person who handed it in by moving the ticket. It is empty if an agent did.
ALTER TABLE handoffs ADD account_id text NOT NULL DEFAULT '';

-- What a project needs of its people. Triggers give each row to its recipients' inboxes, and take it back.
CREATE TABLE open_items (
    kind       text NOT NULL,
    -- An alert's entry, the agent of a blocker that is about no ticket, and otherwise the ticket.
    subject    uuid NOT NULL,
    project_id uuid NOT NULL REFERENCES projects,
    ticket_id  uuid REFERENCES tickets,
    agent_id   uuid REFERENCES agents ON DELETE CASCADE,
    -- The accounts that it concerns. See item_recipients.
    people     text[] NOT NULL,
    text       text NOT NULL DEFAULT '',
    -- How many times it was raised.
    raised     integer NOT NULL DEFAULT 1,
    urgent     boolean NOT NULL DEFAULT false,
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (kind, subject)
);
CREATE INDEX open_items_by_project ON open_items (project_id);
CREATE INDEX open_items_by_ticket ON open_items (ticket_id);
CREATE INDEX open_items_by_agent ON open_items (agent_id, kind, at);

-- A review is for everyone but whoever handed the work in, and a comment for those whom it answers.
-- The rest are for the leads, and the people of the agents concerned. A viewer can answer nothing.
CREATE VIEW item_recipients AS
SELECT m.account_id, i.* FROM open_items i JOIN members m USING (project_id)
WHERE m.role <> 'viewer' AND CASE i.kind
    WHEN 'handoff' THEN m.account_id <> ALL (i.people)
    WHEN 'comment' THEN m.account_id = ANY (i.people)
    ELSE m.role = 'lead' OR m.account_id = ANY (i.people) END;

-- +goose StatementBegin

-- Some of a person's items of one kind, with the columns of api.InboxDetails that all kinds have.
CREATE FUNCTION item_details(account text, item_kind text, subjects text[], length integer) RETURNS TABLE (
    subject text, project text, place text, role text, ticket text, title text,
    "from" text, agent text, suspended boolean, participant text, text text, count integer
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT wanted.id, i.project_id::text, (SELECT name FROM projects WHERE id = i.project_id), m.role,
        coalesce(t.key, ''), coalesce(t.title, ''), coalesce(a.name, ''), coalesce(i.agent_id::text, ''),
        coalesce((SELECT suspension <> '' FROM calling_agents WHERE id = i.agent_id), false),
        coalesce(CASE WHEN a.account_id = account THEN a.session_id END, ''),
        left(i.text, length), CASE WHEN i.kind = 'alert' THEN i.raised ELSE 0 END
    FROM unnest(subjects) wanted (id)
    CROSS JOIN LATERAL (SELECT * FROM open_items WHERE kind = item_kind AND open_items.subject = wanted.id::uuid OFFSET 0) i
    CROSS JOIN LATERAL (
        SELECT members.role FROM members WHERE account_id = account AND project_id = i.project_id AND members.role <> 'viewer' OFFSET 0
    ) m
    LEFT JOIN LATERAL (SELECT key, tickets.title FROM tickets WHERE id = i.ticket_id OFFSET 0) t ON true
    LEFT JOIN LATERAL (SELECT name, account_id, session_id FROM agents WHERE id = i.agent_id OFFSET 0) a ON true;
END;

-- News opens an item again. One that is still open is not worth another alert, unless it has become urgent.
CREATE FUNCTION follow_open_item() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        PERFORM inbox_settle(OLD.kind, OLD.subject::text);
        RETURN NULL;
    END IF;
    IF TG_OP = 'UPDATE' THEN
        DELETE FROM inbox_items WHERE kind = NEW.kind AND subject = NEW.subject::text
            AND account_id <> ALL (ARRAY(SELECT account_id FROM item_recipients WHERE kind = NEW.kind AND subject = NEW.subject));
    END IF;
    INSERT INTO inbox_items AS item (account_id, kind, subject, scope, urgent, at)
    SELECT account_id, kind, subject, project_id, urgent, at FROM item_recipients WHERE kind = NEW.kind AND subject = NEW.subject
    ON CONFLICT (kind, subject, account_id) DO UPDATE SET
        at = excluded.at, urgent = excluded.urgent, state = 'open', snoozed_until = NULL,
        alert_due = CASE WHEN item.state = 'open' AND item.urgent = excluded.urgent THEN item.alert_due ELSE now() END
    WHERE item.at <> excluded.at;
    RETURN NULL;
END $$;

-- Someone who joins or rises is given what is open, with no alert for each.
CREATE FUNCTION follow_member() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
DECLARE
    person members := coalesce(NEW, OLD);
BEGIN
    DELETE FROM inbox_items item WHERE scope = person.project_id::text AND account_id = person.account_id AND NOT EXISTS (
        SELECT FROM item_recipients r
        WHERE r.kind = item.kind AND r.subject = item.subject::uuid AND r.account_id = person.account_id OFFSET 0);
    INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, at, alert_due)
    SELECT account_id, kind, subject, project_id, urgent, at, NULL FROM item_recipients
    WHERE project_id = person.project_id AND account_id = person.account_id
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE FUNCTION follow_ticket() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
BEGIN
    DELETE FROM open_items WHERE ticket_id = NEW.id AND (kind = 'handoff' OR kind = 'blocker' AND NEW.status <> 'blocked');
    IF NEW.status = 'in_review' THEN
        INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people)
        VALUES ('handoff', NEW.id, NEW.project_id, NEW.id, NEW.assignee_id,
            ARRAY(SELECT account_id FROM handoffs WHERE ticket_id = NEW.id ORDER BY position DESC LIMIT 1));
    ELSIF NEW.status IN ('done', 'cancelled') THEN
        DELETE FROM consent_requests WHERE ticket_id = NEW.id;
    END IF;
    RETURN NULL;
END $$;

-- A ticket has one item for as long as any agent waits. Another that asks is no news.
CREATE FUNCTION follow_consent_request() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
DECLARE
    ticket uuid := coalesce(NEW.ticket_id, OLD.ticket_id);
BEGIN
    INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people, urgent)
    SELECT 'consent', ticket, a.project_id, ticket, (array_agg(a.id ORDER BY r.asked_at))[1], array_agg(DISTINCT a.account_id), true
    FROM consent_requests r JOIN agents a ON a.id = r.agent_id WHERE r.ticket_id = ticket GROUP BY a.project_id
    ON CONFLICT (kind, subject) DO UPDATE SET agent_id = excluded.agent_id, people = excluded.people;
    IF NOT FOUND THEN
        DELETE FROM open_items WHERE kind = 'consent' AND subject = ticket;
    END IF;
    RETURN NULL;
END $$;

-- +goose StatementEnd

INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people, at)
SELECT 'handoff', t.id, t.project_id, t.id, t.assignee_id, ARRAY[t.own_work_of], coalesce(h.created_at, t.updated_at)
FROM tickets t LEFT JOIN LATERAL latest_handoff(t.id) h ON true WHERE t.status = 'in_review';

-- A blocker stands if an agent's word on it is the ticket's latest news, and no person has written to it since.
INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people, text, at)
SELECT 'blocker', t.id, t.project_id, t.id, a.id, ARRAY(SELECT account_id FROM agents WHERE id IN (a.id, t.assignee_id)),
    CASE WHEN latest.type = 'BLOCKED' THEN latest.content ELSE coalesce((
        SELECT content FROM ledger WHERE ticket_id = t.id AND position > t.round_from AND type IN ('BLOCKED', 'ALERT')
        ORDER BY position DESC LIMIT 1
    ), '') END, latest.created_at
FROM tickets t
CROSS JOIN LATERAL (
    SELECT type, content, agent_id, created_at FROM ledger
    WHERE ticket_id = t.id AND (type IN ('STATUS', 'BLOCKED') OR t.status <> 'blocked' AND type IN ('PROGRESS', 'TESTED', 'CHANGED'))
    ORDER BY position DESC LIMIT 1
) latest
JOIN agents a ON a.id = latest.agent_id
WHERE t.closed_at IS NULL AND (t.status = 'blocked' OR latest.type = 'BLOCKED')
    AND NOT EXISTS (SELECT FROM comments WHERE ticket_id = t.id AND created_at > latest.created_at)
    AND NOT EXISTS (SELECT FROM notes WHERE agent_id = a.id AND kind = 'note' AND created_at > latest.created_at);

-- An alert stands if its agent is still suspended for it, or if it is of the last week and about work that is still open.
INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people, text, urgent, at)
SELECT 'alert', id, project_id, ticket_id, agent_id, ARRAY[account_id], content, severity <> 'warning', created_at FROM (
    SELECT l.*, a.account_id, a.suspension, t.closed_at, row_number() OVER (PARTITION BY a.id ORDER BY l.position DESC) AS age
    FROM ledger l JOIN agents a ON a.id = l.agent_id LEFT JOIN tickets t ON t.id = l.ticket_id
    WHERE l.type = 'ALERT' AND l.severity <> 'info' AND NOT a.ended
) alerts
WHERE CASE WHEN severity = 'critical' THEN age = 1 AND suspension <> ''
    ELSE age <= 5 AND closed_at IS NULL AND created_at > now() - interval '7 days' END;

INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, at, alert_due)
SELECT account_id, kind, subject, project_id, urgent, at, NULL FROM item_recipients ON CONFLICT DO NOTHING;

CREATE TRIGGER inbox AFTER INSERT OR UPDATE OR DELETE ON open_items FOR EACH ROW EXECUTE FUNCTION follow_open_item();
CREATE TRIGGER inbox AFTER INSERT OR UPDATE OF role OR DELETE ON members FOR EACH ROW EXECUTE FUNCTION follow_member();
CREATE TRIGGER inbox AFTER INSERT OR DELETE ON consent_requests FOR EACH ROW EXECUTE FUNCTION follow_consent_request();
CREATE TRIGGER inbox_added AFTER INSERT ON tickets FOR EACH ROW WHEN (NEW.status = 'in_review') EXECUTE FUNCTION follow_ticket();
CREATE TRIGGER inbox_moved AFTER UPDATE OF status ON tickets FOR EACH ROW WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION follow_ticket();
