package daemon

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/connect/checkout"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// repeatKeys names the argument that makes each everyday write safe to send twice.
var repeatKeys = map[string]string{
	"tzmesh_send": "client_id", "mesh_ledger_add": "idempotencyKey", "mesh_handoff": "idempotencyKey", "mesh_comment": "idempotencyKey",
}

// readingTools change what is unread.
var readingTools = map[string]bool{"tzmesh_read": true, "tzmesh_ack": true}

// claimingTools take or release files. The next edit on this machine must see that, however slowly the server's event comes.
var claimingTools = map[string]bool{"mesh_ticket_begin": true, "mesh_handoff": true, "mesh_ticket_update": true}

// Failure is an error as a tool's result, which the model reads.
func Failure(err error) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}
}

func (d *daemon) answerCall(ctx context.Context, call Call) *mcp.CallToolResult {
	result, err := d.forward(ctx, call)
	if err == nil {
		return result
	}
	refusal := api.AsError(err)
	switch refusal.Status {
	case http.StatusServiceUnavailable:
		err = api.Errorf(refusal.Status, "%s Nothing was done. Carry on with your work, and try again later.", refusal.Message)
	case http.StatusGatewayTimeout:
		err = api.Errorf(refusal.Status, "%s The call may have been carried out: look before you repeat it.", refusal.Message)
	}
	return Failure(err)
}

// forward makes a tool call at the server, as the session and in its folder's project.
func (d *daemon) forward(ctx context.Context, call Call) (*mcp.CallToolResult, error) {
	s := d.sessionOf(call.From)
	if s == nil {
		return nil, api.Errorf(http.StatusBadRequest, "This call names no session. Run `meshdeck doctor`.")
	}
	if s.snapshot().closed() {
		s.note(call.From)
	}
	reported, err := s.report(ctx)
	if stop := s.snapshot().Stop; stop.Stopped {
		return nil, messaging.ErrAgentStopped.New("%s", stop.text())
	}
	if err != nil {
		return nil, err
	}
	client := d.server
	client.Header = http.Header{api.SessionHeader: {reported.ID}}
	service := machine.ServiceOf(call.Name)
	if service == machine.Projects {
		if err := d.addProject(ctx, client.Header, s.lastCheckout()); err != nil {
			return nil, err
		}
	}
	result, err := callOnce(ctx, client, service, call)
	if err != nil {
		return nil, err
	}
	if readingTools[call.Name] && !result.IsError {
		s.noteRead()
	}
	if claimingTools[call.Name] && !result.IsError {
		d.claims.catchUp(ctx)
	}
	d.awaitConfirmation(ctx, call)
	return result, nil
}

// addProject adds the headers that name a worktree's project and its root.
func (d *daemon) addProject(ctx context.Context, header http.Header, worktree checkout.Checkout) error {
	// Where nothing matches, as with no copy, git and the server are asked again.
	all, _ := d.claims.current()
	project, err := worktree.Project(all)
	if err != nil {
		project, err = d.fetchProject(ctx, checkout.ReadRemotes(ctx, worktree.Root))
	}
	if err != nil {
		return err
	}
	header.Set(projects.ProjectHeader, project.ID)
	header.Set(projects.RootHeader, (&url.URL{Path: worktree.Root}).EscapedPath())
	return nil
}

func (d *daemon) fetchProject(ctx context.Context, worktree checkout.Checkout) (projects.ProjectClaims, error) {
	fetched, err := projects.AllClaims.Do(ctx, d.server, api.None{})
	if err != nil {
		return projects.ProjectClaims{}, err
	}
	return worktree.Project(fetched.Projects)
}

// callOnce sends a write again if its answer is lost, under a key with which the server stores it once.
func callOnce(ctx context.Context, client api.Client, service machine.Service, call Call) (*mcp.CallToolResult, error) {
	key, repeatable := repeatKeys[call.Name]
	if repeatable && call.Arguments != nil {
		call.Arguments[key] = []byte(strconv.Quote(rand.Text()))
	}
	result, err := service.CallTool(ctx, client, call.Name, call.Arguments)
	if repeatable && api.HasStatus(err, http.StatusGatewayTimeout) {
		return service.CallTool(ctx, client, call.Name, call.Arguments)
	}
	return result, err
}
