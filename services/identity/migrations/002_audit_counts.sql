-- +goose Up

-- A log's total, at a cost that does not grow with the log.
CREATE TABLE audit_counts (
    account_id text NOT NULL,
    app        text NOT NULL,
    entries    bigint NOT NULL,
    PRIMARY KEY (account_id, app)
);
INSERT INTO audit_counts SELECT account_id, app, count(*) FROM audit GROUP BY 1, 2;
