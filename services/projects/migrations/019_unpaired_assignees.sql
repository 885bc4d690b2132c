-- +goose Up

-- An import could give tickets to an agent that had only a pairing code, which then could not be deleted when the code ran out.
UPDATE tickets SET assignee_id = NULL WHERE assignee_id IN (SELECT id FROM agents WHERE pair_by IS NOT NULL);
UPDATE open_items SET agent_id = NULL WHERE agent_id IN (SELECT id FROM agents WHERE pair_by IS NOT NULL);
