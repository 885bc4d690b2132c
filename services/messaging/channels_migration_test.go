package messaging_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const releasedChannelRows = `
	SET LOCAL search_path = messaging;
	INSERT INTO accounts (id, handle) SELECT name, name FROM unnest('{acme,renamed,global,left,out,declined,blocker,removed}'::text[]) name;
	INSERT INTO participants (id, account_id, kind, name, path) SELECT 'p_' || id, id, 'human', id, id FROM accounts WHERE handle IS NOT NULL;
	INSERT INTO participants (id, account_id, kind, name, path, global, ended_at)
		VALUES ('p_sage', 'global', 'standing', 'Sage', 'global/Sage', true, now());
	INSERT INTO channels (id, kind, name, mark, owner_id, creator_id)
		VALUES ('room', 'private', 'room', 'acme/#room', 'acme', 'p_acme'), ('tavern', 'public', 'tavern', '#tavern', 'acme', 'p_acme');
	INSERT INTO invitations VALUES ('room', 'acme', 'acme'), ('room', 'renamed', 'former/bot'), ('room', 'global', 'Sage'),
		('room', 'left', 'left'), ('room', 'blocker', 'blocker');
	INSERT INTO blocks VALUES ('blocker', 'acme', 'p_acme');
	INSERT INTO readers VALUES ('room', 'acme', NULL, 'private'), ('room', 'left', 0, 'private'), ('room', 'out', 0, 'private'),
		('room', 'declined', 0, 'private'), ('tavern', 'removed', 1, 'public'), ('tavern', 'left', 1, 'public');
	INSERT INTO audit VALUES ('declined', '1', now(), '', '', 'Declined an invitation', 'former/#room', '');
	INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason) VALUES ('rm', 'tavern', 'removed', 'p_removed', 'p_acme', 'x');
	INSERT INTO messages VALUES ('tavern', 1, 'm', now(), 'p_acme', 'system', 'x');
	INSERT INTO search_blocks VALUES (1, 'room', now(), now(), 1, ''), (2, 'room', now(), now(), 1, '');
	INSERT INTO search_texts VALUES (1, 'room', 1, now(), '', '', 'cat'), (2, 'room', 2, now(), '', '', '猫')`

func TestReleasedInvitationsAndDeparturesAreRecognised(t *testing.T) {
	w := Upgraded(t, releasedChannelRows)
	for query, want := range map[string]string{
		`SELECT named_id || ' ' || accepted FROM invitations ORDER BY 1`:               "[p_left true p_renamed false p_sage false]",
		`SELECT channel_id || ' ' || account_id FROM readers WHERE removed ORDER BY 1`: "[room out tavern removed]",
		`SELECT id::text FROM search_blocks WHERE NOT has_letters`:                     "[2]",
	} {
		got, err := postgres.Collect(t.Context(), w.DB.Messaging, postgres.Column[string], query)
		Check(t, err)
		OldEqual(t, got, want)
	}
}
