package approvals

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *Service) ask(ctx context.Context, c core.Caller, in wire.AskApprovalRequest) (wire.Approval, error) {
	if err := check.RequiredLine("client_id", &in.ClientID, wire.MaxClientID); err != nil {
		return wire.Approval{}, err
	}
	if err := in.Check(); err != nil {
		return wire.Approval{}, err
	}
	type asked struct {
		ID     string
		IsSame bool
	}
	// The update changes nothing, and gives a repeat the first call's row.
	row, err := postgres.Retrying(func() (asked, error) {
		return postgres.Row[asked](ctx, s.db, "add an approval", `
			INSERT INTO approvals AS a (id, account_id, session_id, grant_id, client_id, tool, text, folder, call_hash, expires_at)
			SELECT @id, account_id, participant_id, @grant, @client_id, @tool, @text, @folder, @hash, now() + @lease
			FROM (SELECT account_id, participant_id FROM reported_sessions WHERE participant_id = @session OFFSET 0) r
			WHERE account_id = @account AND (SELECT ended_at IS NULL FROM participants WHERE id = @session)
			ON CONFLICT (session_id, grant_id, client_id) DO UPDATE SET tool = a.tool
			RETURNING id, tool = @tool AND coalesce(call_hash = @hash, true) AS is_same`,
			postgres.Args{
				"id": secret.NewID("ap_"), "account": c.Account, "grant": c.Grant, "session": in.Session, "client_id": in.ClientID,
				"tool": in.Tool, "text": in.Text, "folder": in.Folder, "hash": secret.Hash(in.Folder + "\n" + in.Text), "lease": lease,
			})
	})
	if err != nil {
		missing := wire.ErrParticipantNotFound.New("You have no such session, or it has ended.").At("session")
		return wire.Approval{}, postgres.IfMissing(err, missing)
	}
	if !row.IsSame {
		return wire.Approval{}, api.Invalid("client_id", "That `client_id` was used for another tool call.")
	}
	return wire.Approval{ID: row.ID}, nil
}

func (s *Service) await(ctx context.Context, c core.Caller, in wire.AwaitApprovalRequest) (wire.Approval, error) {
	if err := check.Between("wait", in.Wait, 0, wire.MaxApprovalWait); err != nil {
		return wire.Approval{}, err
	}
	news := fanout.NewInbox()
	unsubscribe := s.core.Hub.Subscribe(news, topicPrefix+in.Approval)
	defer unsubscribe()
	wait := time.Duration(in.Wait) * time.Second
	approval, err := s.renew(ctx, c, in.Approval, wait+lease)
	if err != nil {
		return wire.Approval{}, err
	}
	if approval.Ended || approval.Decision != "" || wait == 0 {
		return approval, nil
	}
	select {
	case <-ctx.Done():
		// If this fails, it lapses with the longer lease.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), hangUpLease)
		defer cancel()
		_, _ = s.renew(ending, c, in.Approval, hangUpLease)
		return wire.Approval{}, ctx.Err()
	case <-news.Ready():
	case <-s.stopping:
	case <-time.After(wait):
	}
	return s.renew(ctx, c, in.Approval, lease)
}

// renew keeps an approval open for so long from now, and says how it stands. One that has lapsed stays so.
func (s *Service) renew(ctx context.Context, c core.Caller, id string, length time.Duration) (wire.Approval, error) {
	open, err := postgres.Rows[wire.Approval](ctx, s.db, "renew an approval", `
		UPDATE approvals SET expires_at = now() + @length WHERE id = @id AND grant_id = @grant AND open AND expires_at > now()
		RETURNING id, coalesce(decision, '') AS decision, reason`,
		postgres.Args{"id": id, "grant": c.Grant, "length": length})
	if err != nil {
		return wire.Approval{}, err
	}
	if len(open) == 0 {
		return wire.Approval{ID: id, Ended: true}, nil
	}
	return open[0], nil
}

func (s *Service) end(ctx context.Context, c core.Caller, in wire.EndApprovalRequest) (api.Effect, error) {
	return postgres.Retrying(func() (api.Effect, error) {
		return postgres.Row[api.Effect](ctx, s.db, "end an approval", `
			SELECT end_approvals(ARRAY(SELECT id FROM approvals WHERE id = @id AND grant_id = @grant)) = 0 AS unchanged`,
			postgres.Args{"id": in.Approval, "grant": c.Grant})
	})
}
