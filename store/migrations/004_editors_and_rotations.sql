-- +goose Up

-- The opened editor that last wrote a draft, which may replace it without having been shown it.
ALTER TABLE drafts ADD COLUMN editor text NOT NULL DEFAULT '';

-- The key that was made to replace another, so that a rotation carries on after a reload and in any browser.
CREATE TABLE rotations (
    account_id text NOT NULL,
    old_key    text NOT NULL,
    new_key    text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, old_key)
);
