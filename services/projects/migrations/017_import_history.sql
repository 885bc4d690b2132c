-- +goose Up

-- cells is a hash of the whole row, which is the same whatever its columns were taken as. It is zero for an earlier import.
-- author is who the file says filed the ticket. Nothing vouches for that, so the ticket's own created_by is who imported it.
ALTER TABLE ticket_origins ADD cells bigint NOT NULL DEFAULT 0, ADD author text NOT NULL DEFAULT '';
