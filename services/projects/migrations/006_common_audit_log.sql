-- +goose Up

INSERT INTO audit_log SELECT 'projects', * FROM audit;
INSERT INTO audit_totals SELECT 'projects', * FROM audit_counts;
DROP TABLE audit, audit_counts;
