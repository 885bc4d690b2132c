package messaging_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const releasedChannelRows = `
	SET LOCAL search_path = messaging;
	INSERT INTO accounts (id, handle) SELECT name, name FROM unnest('{acme,renamed,global,left,out,declined,blocker,removed}'::text[]) name;
	INSERT INTO participants (id, account_id, kind, name, path) SELECT 'p_' || id, id, 'human', id, id FROM accounts
		WHERE handle IS NOT NULL;
	INSERT INTO participants (id, account_id, kind, name, path, global, ended_at)
		VALUES ('p_sage', 'global', 'standing', 'Sage', 'global/Sage', true, now());
	INSERT INTO channels (id, kind, name, mark, owner_id, creator_id)
		VALUES ('planning', 'private', 'planning', 'acme/#planning', 'acme', 'p_acme'),
			('tavern', 'public', 'tavern', '#tavern', 'acme', 'p_acme');
	INSERT INTO invitations VALUES ('planning', 'acme', 'acme'), ('planning', 'renamed', 'former/bot'), ('planning', 'global', 'Sage'),
		('planning', 'left', 'left'), ('planning', 'blocker', 'blocker');
	INSERT INTO blocks VALUES ('blocker', 'acme', 'p_acme');
	INSERT INTO readers VALUES ('planning', 'acme', NULL, 'private'), ('planning', 'left', 0, 'private'), ('planning', 'out', 0, 'private'),
		('planning', 'declined', 0, 'private'), ('tavern', 'removed', 1, 'public'), ('tavern', 'left', 1, 'public');
	INSERT INTO audit VALUES ('declined', '1', now(), '', '', 'Declined an invitation', 'former/#planning', '');
	INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason)
		VALUES ('rm', 'tavern', 'removed', 'p_removed', 'p_acme', 'x');
	INSERT INTO messages VALUES ('tavern', 1, 'm', now(), 'p_acme', 'system', 'x');
	INSERT INTO search_blocks VALUES (1, 'planning', now(), now(), 1, ''), (2, 'planning', now(), now(), 1, '');
	INSERT INTO search_texts VALUES (1, 'planning', 1, now(), '', '', 'cat'), (2, 'planning', 2, now(), '', '', '猫')`

func TestReleasedInvitationsAndDeparturesAreRecognised(t *testing.T) {
	checkUpgrade(t, releasedChannelRows, []storedRows{
		{
			"invitations", `SELECT named_id || ' ' || accepted FROM invitations ORDER BY 1`,
			[]string{"p_left true", "p_renamed false", "p_sage false"},
		},
		{
			"removed accounts", `SELECT channel_id || ' ' || account_id FROM readers WHERE removed ORDER BY 1`,
			[]string{"planning out", "tavern removed"},
		},
		{"blocks without letters", `SELECT id::text FROM search_blocks WHERE NOT has_letters`, []string{"2"}},
	})
}

// storedRows is what a query of one column should find.
type storedRows struct {
	name, query string
	want        []string
}

func checkUpgrade(t *testing.T, releasedRows string, checks []storedRows) {
	w := Upgraded(t, releasedRows)
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			got, err := postgres.Values[string](t.Context(), w.DB.Messaging, "read upgraded rows", c.query, nil)
			Check(t, err)
			Equal(t, got, c.want)
		})
	}
}
