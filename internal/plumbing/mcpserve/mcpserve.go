// Package mcpserve offers a service's calls as MCP tools over Streamable HTTP.
//
// It keeps nothing between requests, so any replica answers any of them. A client
// whose protocol has sessions is given an id, and the service may keep state under it.
package mcpserve

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strconv"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// sessionless is the first version of the protocol with no sessions.
	sessionless  = "2026-07-28"
	maxSessionID = 64
)

// Endpoint is one MCP address.
type Endpoint[C rest.Caller] struct {
	Router *rest.Router[C]
	Path   string
	// Pick returns the tools for a caller, and the caller as they see it. Session is "" if the client has none.
	Pick func(caller C, session string) (*Server[C], C, error)
	// Failure, if set, is what a refusal's result holds in place of the REST error.
	Failure func(*api.Error) any
}

// Server is one set of tools, resources and prompts.
type Server[C rest.Caller] struct {
	*mcp.Server
	endpoint *Endpoint[C]
}

// NewServer returns a server with no tools.
func (e *Endpoint[C]) NewServer(name, instructions string) *Server[C] {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: e.Router.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		// Nothing is ever pushed, so no list announces changes.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(printableURIs)
	return &Server[C]{Server: server, endpoint: e}
}

// printableURIs refuses a resource's address that the SDK would quote as Go does and not as JSON, and so answer with nothing.
func printableURIs(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		read, isRead := req.(*mcp.ReadResourceRequest)
		if isRead && read.Params != nil && !json.Valid([]byte(strconv.Quote(read.Params.URI))) {
			return nil, mcp.ResourceNotFoundError("")
		}
		return next(ctx, method, req)
	}
}

// request is one HTTP request, on its way through the SDK.
type request[C rest.Caller] struct {
	server *Server[C]
	caller C
	ctx    context.Context //nolint:containedctx // The SDK detaches a tool's context from its request's.
}

type requestKey struct{}

func requestIn[C rest.Caller](ctx context.Context) *request[C] {
	current, _ := ctx.Value(requestKey{}).(*request[C])
	return current
}

// Caller returns who is behind a request to a resource or a prompt, and a context that ends when they have gone.
func Caller[C rest.Caller](ctx context.Context) (context.Context, C) {
	current := requestIn[C](ctx)
	return current.ctx, current.caller
}

// Handler serves the endpoint.
func (e *Endpoint[C]) Handler() http.Handler {
	serverFor := func(r *http.Request) *mcp.Server { return requestIn[C](r.Context()).server.Server }
	sdk := mcp.NewStreamableHTTPHandler(serverFor, &mcp.StreamableHTTPOptions{
		Stateless:    true,
		JSONResponse: true,
		// The guard has checked Host, and knows the public URL, which the SDK would refuse.
		DisableLocalhostProtection: true,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current, err := e.accept(r)
		if err != nil {
			e.Router.Refuse(w, r, e.Path, err)
			return
		}
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		if r.Header.Get(sessionHeader) == "" && r.Header.Get(versionHeader) < sessionless {
			w.Header().Set(sessionHeader, rand.Text())
		}
		sdk.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, current)))
	})
}

// accept checks a request before the SDK sees it, and picks its caller's tools.
func (e *Endpoint[C]) accept(r *http.Request) (*request[C], error) {
	caller, err := e.Router.Identify(r)
	if err != nil {
		return nil, err
	}
	session := r.Header.Get(sessionHeader)
	if len(session) > maxSessionID || !guard.IsText(session) {
		return nil, api.Errorf(http.StatusBadRequest, "This is not a session id that the server gave. Initialize again.")
	}
	server, caller, err := e.Pick(caller, session)
	if err != nil {
		return nil, err
	}
	if err := bufferBody(r); err != nil {
		return nil, err
	}
	return &request[C]{server: server, caller: caller, ctx: r.Context()}, nil
}

// bufferBody reads the body ahead of the SDK, so that one that is too large gets the service's own error.
func bufferBody(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return guard.BodyError(err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
