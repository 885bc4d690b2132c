package messaging_test

import "testing"

// oldModeration is what the schema before 007 stored when acme removed sage's message, whose key a report had quoted, then its account,
// changed the removal from its appeal, and denied the next appeal.
const oldModeration = `
	SET LOCAL search_path = messaging;
	INSERT INTO accounts (id, handle) VALUES ('a_acme', 'acme'), ('a_hush', 'hush');
	INSERT INTO participants (id, account_id, kind, name, path, global) VALUES
		('p_acme', 'a_acme', 'human', 'acme', 'acme', false), ('p_hush', 'a_hush', 'human', 'hush', 'hush', false),
		('p_sage', 'a_hush', 'standing', 'sage', 'hush/sage', true), ('p_bot', 'a_acme', 'standing', 'bot', 'acme/bot', false);
	INSERT INTO channels (id, kind, mark, owner_id, creator_id) VALUES
		('c_tavern', 'public', '#tavern', 'a_acme', 'p_acme'), ('c_direct', 'direct', 'p_acme p_bot', NULL, 'p_bot');
	INSERT INTO readers (channel_id, account_id, kind) VALUES ('c_tavern', 'a_acme', 'public'), ('c_direct', 'a_acme', 'direct');
	INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text, removed) VALUES
		('c_tavern', 1, 'm_key', '2026-01-01', 'p_sage', 'message', 'Removed by moderation', true),
		('c_tavern', 2, 'm_notice', '2026-01-02', 'p_acme', 'system', 'a notice', false),
		('c_direct', 1, 'm_report', '2026-01-01', 'p_bot', 'report', 'Removed by moderation', true),
		('c_direct', 2, 'm_hello', '2026-01-02', 'p_bot', 'message', 'hello', false),
		('c_direct', 3, 'm_later', '2026-02-01', 'p_bot', 'message', 'later', false);
	INSERT INTO search_blocks VALUES (1, 'c_tavern', '2026-01-01', '2026-01-02', 0, '\x0102'),
		(2, 'a_acme', '2026-01-01', '2026-01-02', 0, '\x0304'), (3, 'a_acme', '2026-02-01', '2026-02-01', 0, '\x0506');
	INSERT INTO search_texts VALUES (1, 'c_tavern', 2, '2026-01-02', 'p_acme', '', 'a notice'),
		(2, 'c_direct', 1, '2026-01-01', 'p_bot', 'p_acme', 'leaks sk_0123'), (2, 'c_direct', 2, '2026-01-02', 'p_bot', 'p_acme', 'hello'),
		(3, 'c_direct', 3, '2026-02-01', 'p_bot', 'p_acme', 'later');
	INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason, at, ended_at, until) VALUES
		('rm_1', 'c_tavern', 'a_hush', 'p_sage', 'p_acme', 'x', '2026-01-03', '2026-01-04', '2030-01-01'),
		('rm_2', 'c_tavern', 'a_hush', 'p_hush', 'p_acme', 'x', '2026-01-04', NULL, '9999-12-31 23:59-05');
	INSERT INTO decisions (channel_id, account_id, subject, case_id, act, actor_id, reason, messages, at, until) VALUES
		('c_tavern', 'a_hush', 'sage', 'case_0', 'removed_message', 'p_acme', 'x', 1, '2026-01-02', NULL),
		('c_tavern', 'a_hush', 'sage', NULL, 'removed_account', 'p_acme', 'x', 0, '2026-01-03', '2030-01-01'),
		('c_tavern', 'a_hush', 'hush', 'case_1', 'removed_account', 'p_acme', 'x', 0, '2026-01-04', '9999-12-31 23:59-05'),
		('c_tavern', 'a_hush', 'hush', 'case_2', 'denied_appeal', 'p_acme', 'x', 0, '2026-01-05', NULL);
	INSERT INTO cases (id, channel_id, message_id, removal_id, sender_id, sender_account, hidden, closed_by) VALUES
		('case_0', 'c_tavern', 'm_key', NULL, 'p_sage', 'a_hush', true, 1),
		('case_1', 'c_tavern', NULL, 'rm_1', 'p_hush', 'a_hush', true, 3),
		('case_2', 'c_tavern', NULL, 'rm_2', 'p_hush', 'a_hush', true, 4);
	INSERT INTO audit VALUES ('a_acme', '1', '2026-01-05', 'acme', '', 'Denied an appeal', 'hush in #tavern', 'denied hush in #tavern');
	INSERT INTO audit_counts VALUES ('a_acme', '', 1)`

func TestAnUpgradeMendsWhatModerationHadStored(t *testing.T) {
	checkUpgrade(t, oldModeration, []storedRows{
		{
			"search texts", `SELECT folded || ':' || sender_id FROM search_texts ORDER BY 1`,
			[]string{"a notice:p_moderation", "hello:p_bot", "later:p_bot"},
		},
		{"signatures", `SELECT encode(signature, 'hex') FROM search_blocks ORDER BY id`, []string{"ffff", "ffff", "0506"}},
		{"notices", `SELECT sender_id FROM messages WHERE kind = 'system'`, []string{"p_moderation"}},
		{"removed messages", `SELECT id || ':' || removed_by FROM messages WHERE removed_by IS NOT NULL`, []string{"m_key:1"}},
		{
			"removals", `SELECT concat(participant_id, ':', extract(year FROM until)) FROM removals ORDER BY id`,
			[]string{"p_sage:2030", "p_sage:"},
		},
		{
			"decisions", `SELECT concat(participant_id, ':', extract(year FROM until)) FROM decisions ORDER BY id`,
			[]string{"p_sage:", "p_sage:2030", "p_sage:", "p_sage:"},
		},
		{"counts of cases", `SELECT whose || cases FROM case_counts ORDER BY 1`, []string{"3", "a_hush3", "p_sage3"}},
		{
			"the moderator's inbox, with no alert due", `SELECT concat(account_id, ':', id, alert_due) FROM inbox_items ORDER BY 1`,
			[]string{"a_acme:appeal-case_1", "a_acme:appeal-case_2", "a_acme:report-case_0"},
		},
		{"senders of cases", `SELECT DISTINCT sender_id FROM cases`, []string{"p_sage"}},
		{
			"the audit log", `SELECT concat_ws(', ', service, object, folded) FROM audit_log`,
			[]string{"messaging, sage in #tavern, denied sage in #tavern"},
		},
		{"its total", `SELECT concat_ws(', ', service, account_id, entries) FROM audit_totals`, []string{"messaging, a_acme, 1"}},
	})
}
