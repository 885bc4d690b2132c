-- +goose Up

INSERT INTO audit_log SELECT 'messaging', * FROM audit;
INSERT INTO audit_totals SELECT 'messaging', * FROM audit_counts;
DROP TABLE audit, audit_counts;
