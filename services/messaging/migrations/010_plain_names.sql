-- +goose Up

ALTER TABLE undigested RENAME TO unindexed_messages;
ALTER SEQUENCE undigested_id_seq RENAME TO unindexed_messages_id_seq;
ALTER INDEX undigested_pkey RENAME TO unindexed_messages_pkey;

ALTER TABLE fortnights RENAME TO daily_counts;
ALTER INDEX fortnights_pkey RENAME TO daily_counts_pkey;

ALTER TABLE search_texts RENAME taker_id TO recipient_id;
ALTER TABLE readers RENAME put_out TO removed;

-- With the channel in it, this finds one membership as quickly as the primary key does. The planner takes either,
-- and used to read all of a busy agent's conversations for each one of them.
DROP INDEX members_by_participant;
CREATE INDEX members_by_participant ON members (participant_id, channel_id);
