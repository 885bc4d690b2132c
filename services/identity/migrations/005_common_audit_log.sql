-- +goose Up

INSERT INTO audit_log SELECT 'identity', * FROM audit;
INSERT INTO audit_totals SELECT 'identity', * FROM audit_counts;
DROP TABLE audit, audit_counts;
