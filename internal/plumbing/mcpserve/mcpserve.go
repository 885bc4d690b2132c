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
	s := &Server[C]{endpoint: e, Server: mcp.NewServer(
		&mcp.Implementation{Name: name, Version: e.Router.Version},
		// Nothing is ever pushed, so no list announces changes.
		&mcp.ServerOptions{Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})}
	s.AddReceivingMiddleware(printableURIs)
	return s
}

// printableURIs refuses a resource's address that the SDK would quote as Go does and not as JSON, and so answer with nothing.
func printableURIs(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if read, ok := req.(*mcp.ReadResourceRequest); ok && read.Params != nil && !json.Valid([]byte(strconv.Quote(read.Params.URI))) {
			return nil, mcp.ResourceNotFoundError("")
		}
		return next(ctx, method, req)
	}
}

// exchange is one HTTP request, on its way through the SDK.
type exchange[C rest.Caller] struct {
	server *Server[C]
	caller C
	gone   context.Context //nolint:containedctx // The SDK detaches a tool's context from its request's.
}

type exchangeKey struct{}

// Caller returns who is behind a request to a resource or a prompt, and a context that ends when they have gone.
func Caller[C rest.Caller](ctx context.Context) (context.Context, C) {
	current, _ := ctx.Value(exchangeKey{}).(*exchange[C])
	return current.gone, current.caller
}

// Handler serves the endpoint.
func (e *Endpoint[C]) Handler() http.Handler {
	sdk := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		current, _ := r.Context().Value(exchangeKey{}).(*exchange[C])
		return current.server.Server
	}, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// The guard has checked Host, and knows the public URL, which the SDK would refuse.
		DisableLocalhostProtection: true,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current := &exchange[C]{gone: r.Context()}
		caller, err := e.Router.Identify(r)
		session := r.Header.Get(sessionHeader)
		if err == nil && (len(session) > maxSessionID || !guard.IsText(session)) {
			err = api.Errorf(http.StatusBadRequest, "This is not a session id that the server gave. Initialize again.")
		}
		if err == nil {
			current.server, current.caller, err = e.Pick(caller, session)
		}
		if err == nil {
			err = readText(r)
		}
		switch {
		case err != nil:
			e.Router.Refuse(w, r, e.Path, err)
			return
		case r.Method == http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
			return
		case session == "" && r.Header.Get(versionHeader) < sessionless:
			w.Header().Set(sessionHeader, rand.Text())
		}
		sdk.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, current)))
	})
}

// readText reads the body ahead of the SDK, so that one that is too large gets the service's own error.
func readText(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return guard.BodyError(err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
