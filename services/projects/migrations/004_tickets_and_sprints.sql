-- +goose Up

-- Added columns as a lead spelled them, by status.
ALTER TABLE projects ADD column_names jsonb NOT NULL DEFAULT '{}';

-- Every file that its agent has claimed for it, held now or not.
ALTER TABLE tickets ADD claimed_files text[] NOT NULL DEFAULT '{}';
