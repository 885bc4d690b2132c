package main

import (
	"crypto/rand"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/identity"
)

// inBrowser has a token of an account's like the one that the dashboard keeps for a browser that has just signed in.
func (f *fixture) inBrowser(s *script, account string) api.Client {
	var token string
	s.try(func() (err error) {
		token, err = f.db.Accounts().PersonalToken(s.ctx, identity.Account{ID: account})
		return err
	})
	s.try(func() error {
		return postgres.Exec(s.ctx, f.db.Identity, "give a token to the dashboard", `
			WITH confirmed AS (UPDATE browsers SET proved_at = now() WHERE account_id = @account RETURNING id)
			UPDATE grants SET client_id = 'dashboard', browser_id = (SELECT min(id) FROM confirmed)
			WHERE id = (SELECT grant_id FROM tokens WHERE hash = sha256(@token))`,
			postgres.Args{"token": []byte(token), "account": account})
	})
	return withToken(f.owner, token)
}

// approvalTargets time each step of a permission prompt. Each approval is ended when the next is asked for.
func (f *fixture) approvalTargets(s *script) []target {
	machine := f.newMachine(s)
	report := messaging.SessionReport{Host: "Claude Code", HostSession: "asking", Repository: "shop", State: messaging.Waiting}
	session := do(s, messaging.ReportSession, machine, report).ID
	request := func(*script) messaging.AskApprovalRequest {
		call := messaging.ToolCall{Tool: "Bash", Text: "go test ./...", Folder: "/home/dev/shop"}
		return messaging.AskApprovalRequest{Session: session, ClientID: rand.Text(), ToolCall: call}
	}
	var last string
	ask := func(s *script) string {
		do(s, messaging.EndApproval, machine, messaging.EndApprovalRequest{Approval: last})
		last = do(s, messaging.AskApproval, machine, request(s)).ID
		return last
	}
	return []target{
		write(messaging.AwaitApproval, machine, func(s *script) messaging.AwaitApprovalRequest {
			return messaging.AwaitApprovalRequest{Approval: ask(s)}
		}),
		write(messaging.AnswerApproval, f.inBrowser(s, f.account), func(s *script) messaging.AnswerApprovalRequest {
			return messaging.AnswerApprovalRequest{Approval: ask(s), Decision: messaging.Allow}
		}),
		write(messaging.EndApproval, machine, func(s *script) messaging.EndApprovalRequest {
			return messaging.EndApprovalRequest{Approval: ask(s)}
		}),
		write(messaging.AskApproval, machine, request),
	}
}
