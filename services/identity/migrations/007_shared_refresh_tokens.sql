-- +goose Up

-- An app's spent refresh token works for a while after spent_at. One that has none does not.
-- spent_from is the network address that used it last. created_at finds a grant's oldest tokens.
ALTER TABLE tokens
    ADD COLUMN spent_at timestamptz,
    ADD COLUMN spent_from text NOT NULL DEFAULT '',
    ADD COLUMN created_at timestamptz NOT NULL DEFAULT now();
