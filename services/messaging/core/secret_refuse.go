package core

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	findingPrefix = "f_"
	// maxRechecked bounds the refused credentials that one round of Tidy looks up again.
	maxRechecked = 2000
)

var errSecretRefused = wire.ErrSecretRefused.New("This holds a live Meshdeck key, token or code, which others outside its account " +
	"could read here. Nothing was sent or saved, and its owner has been told. Take it out. Do not encode it or split it up.")

// Attempt is someone's writing of a text that outsiders would read.
type Attempt struct {
	// Account is the writer's, and By their handle.
	Account, By string
	// In says what the text is, such as "a profile", and Field which argument.
	In, Field string
}

// RefuseCredentials refuses a text that holds a live credential, and tells that one's owner.
func (s *Service) RefuseCredentials(ctx context.Context, attempt Attempt, text string) error {
	live, err := s.findLiveCredentials(ctx, leaks.OwnHashes(text))
	if err != nil {
		return err
	}
	return s.refuseAndTellOwners(ctx, attempt, live)
}

// screenMessage refuses a message that would take a live credential out of its account. Without the shape of one it asks nothing.
func (s *Service) screenMessage(ctx context.Context, sender Participant, in wire.SendRequest) error {
	inText := leaks.OwnHashes(in.Text)
	live, err := s.findLiveCredentials(ctx, append(inText, leaks.OwnHashes(in.Choices...)...))
	if err != nil {
		return err
	}
	if len(live) == 0 {
		return nil
	}
	audience, err := findAudience(ctx, s.db, sender, in)
	if err != nil {
		return err
	}
	live = slices.DeleteFunc(live, func(c leaks.Credential) bool { return audience.mayRead(c, sender) })
	attempt := Attempt{Account: sender.Account, By: sender.Handle, In: "a message", Field: "text"}
	if len(inText) == 0 {
		attempt.Field = "choices"
	}
	return s.refuseAndTellOwners(ctx, attempt, live)
}

// audience is who would read a message.
type audience struct {
	// Direct says that it is one participant, and OwnAccount that it is the sender's account alone, now and later.
	Direct, OwnAccount bool
}

// mayRead lets a person hand someone a code that was made for that.
func (a audience) mayRead(c leaks.Credential, sender Participant) bool {
	if c.Account != sender.Account || sender.Kind == wire.Guest {
		return false
	}
	forHandingOver := c.Kind == api.Invitation || c.Kind == api.PairingCode
	return a.OwnAccount || forHandingOver && a.Direct && sender.Kind == wire.Human
}

// findAudience takes a name that leads nowhere for outsiders, so that the answer shows nothing of who exists.
// Any channel can be opened to others, history and all: even #all, since a team's sessions read what its agent can.
func findAudience(ctx context.Context, db postgres.DB, sender Participant, in wire.SendRequest) (audience, error) {
	name := strings.TrimSpace(in.To + in.Channel)
	if strings.TrimSpace(in.To) != "" && !namesChannel(NameKey(name)) {
		to, err := findRecipient(ctx, db, sender, in)
		if err != nil {
			return audience{}, unlessRefusal(err)
		}
		return audience{Direct: true, OwnAccount: to.Account == sender.Account && to.Team == "" && sender.Team == ""}, nil
	}
	channel, err := FindChannel(ctx, db, sender, name)
	if err != nil {
		return audience{}, unlessRefusal(err)
	}
	if channel.Kind != wire.DirectChannel {
		return audience{}, nil
	}
	return postgres.Row[audience](ctx, db, "ask who reads a conversation", `
		SELECT true AS direct, NOT EXISTS (
			SELECT FROM members m WHERE channel_id = @channel
				AND (account_id <> @account OR (SELECT team_id FROM participants WHERE id = m.participant_id) IS NOT NULL)
		) AS own_account`,
		postgres.Args{"channel": channel.ID, "account": sender.Account})
}

// unlessRefusal keeps only a failure of the server. The send itself then meets the same refusal.
func unlessRefusal(err error) error {
	if api.AsError(err).Cause == nil {
		return nil
	}
	return err
}

// findLiveCredentials looks in every service.
func (s *Service) findLiveCredentials(ctx context.Context, hashes [][]byte) ([]leaks.Credential, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	keys, err := postgres.Rows[leaks.Credential](ctx, s.db, "look for live keys", `
		SELECT l.secret_hash AS hash, l.account_id AS account, l.participant_id AS participant, 'l' || l.number AS id,
			CASE WHEN l.is_key AND l.kind = 'program' THEN 'agent_key' ELSE 'session_key' END AS kind,
			'The key ' || coalesce('“' || nullif(l.label, '') || '”', 'l' || l.number) || ' of '
				|| (SELECT handle FROM participants WHERE id = l.participant_id) AS title
		FROM listeners l WHERE l.secret_hash = ANY (@hashes) AND l.ended_at IS NULL`,
		postgres.Args{"hashes": hashes})
	if err != nil {
		return nil, err
	}
	others, err := s.otherCredentials(ctx, hashes)
	if err != nil {
		return nil, err
	}
	return append(keys, others...), nil
}

// refuseAndTellOwners gives each credential's owner one item for it.
// Another try is news only after an hour, or if an outsider has it by now.
func (s *Service) refuseAndTellOwners(ctx context.Context, attempt Attempt, live []leaks.Credential) error {
	if len(live) == 0 {
		return nil
	}
	for _, c := range live {
		by := ""
		if c.Account == attempt.Account {
			by = attempt.By
		}
		err := postgres.Exec(ctx, s.db, "tell a credential's owner", `
			INSERT INTO secret_findings AS f (
				id, account_id, title, participant_id, hash, kind, credential_id, project_id, sent_by, sent_in)
			SELECT @id, id, @title, @participant, @hash, @kind, @credential, @project, @by, @in FROM accounts
			WHERE id = @account AND id <> @guests
			ON CONFLICT (hash) DO UPDATE SET at = now(), sent_in = excluded.sent_in,
				sent_by = CASE WHEN f.sent_by = '' THEN '' ELSE excluded.sent_by END
				WHERE f.at < now() - interval '1 hour' OR excluded.sent_by = '' AND f.sent_by <> ''
			RETURNING inbox_raise(account_id, 'secret', id, id, true, false)`,
			postgres.Args{
				"id": secret.NewID(findingPrefix), "account": c.Account, "guests": guestAccount, "title": leaks.Mask(c.Title),
				"participant": c.Participant, "hash": c.Hash, "kind": c.Kind, "credential": c.ID, "project": c.Project,
				"by": by, "in": attempt.In,
			})
		if err != nil {
			return err
		}
	}
	return errSecretRefused.At(attempt.Field)
}

// settleDeadCredentials takes away the items of those that have been ended or have expired, in whichever service.
func (s *Service) settleDeadCredentials(ctx context.Context) error {
	hashes, err := postgres.Values[[]byte](ctx, s.db, "list refused credentials", `
		SELECT hash FROM secret_findings WHERE hash IS NOT NULL ORDER BY random() LIMIT @limit`,
		postgres.Args{"limit": maxRechecked})
	if err != nil {
		return err
	}
	if len(hashes) == 0 {
		return nil
	}
	live, err := s.findLiveCredentials(ctx, hashes)
	if err != nil {
		return err
	}
	kept := make([][]byte, len(live))
	for i, c := range live {
		kept[i] = c.Hash
	}
	return postgres.Exec(ctx, s.db, "forget dead credentials", `
		DELETE FROM secret_findings WHERE hash = ANY (ARRAY(SELECT unnest(@hashes::bytea[]) EXCEPT SELECT unnest(@kept::bytea[])))`,
		postgres.Args{"hashes": hashes, "kept": kept})
}
