-- +goose Up

CREATE INDEX browsers_by_account ON browsers (account_id);
