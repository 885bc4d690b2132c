-- +goose Up

-- A device may ask for one project, and a client that is known by its document has no row.
ALTER TABLE devices
    ADD COLUMN project_id text NOT NULL DEFAULT '',
    DROP CONSTRAINT devices_client_id_fkey;
