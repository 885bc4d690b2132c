package mcpserve

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A session's id costs nothing until its client deletes it. It is then kept for a month, under its credential, so that
// nobody ends another's.

var errSessionDeleted = api.Errorf(http.StatusNotFound, "This MCP session has been deleted. Initialize again, with no session id.")

func (e *Endpoint[C]) mustNotBeDeleted(ctx context.Context, caller C, session string) error {
	if session == "" {
		return nil
	}
	_, credential := caller.Credential()
	deleted, err := postgres.Value[bool](ctx, e.Router.DB, "ask whether an MCP session was deleted", `
		SELECT EXISTS (SELECT FROM deleted_mcp_sessions WHERE credential = @credential AND id = @session)`,
		postgres.Args{"credential": credential, "session": session})
	if err != nil {
		return err
	}
	if deleted {
		return errSessionDeleted
	}
	return nil
}

func (e *Endpoint[C]) deleteSession(ctx context.Context, caller C, session string) error {
	if session == "" {
		return api.Errorf(http.StatusBadRequest, "Name the session to delete in the header %s.", sessionHeader)
	}
	if err := e.Router.Spend(caller); err != nil {
		return err
	}
	_, credential := caller.Credential()
	return postgres.Exec(ctx, e.Router.DB, "delete an MCP session", `
		WITH forgotten AS (DELETE FROM deleted_mcp_sessions WHERE at < now() - interval '30 days')
		INSERT INTO deleted_mcp_sessions (credential, id) VALUES (@credential, @session) ON CONFLICT DO NOTHING`,
		postgres.Args{"credential": credential, "session": session})
}
