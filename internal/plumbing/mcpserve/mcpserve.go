// Package mcpserve offers a service's calls as MCP tools over Streamable HTTP.
//
// It keeps nothing in memory between requests, so any replica answers any of them. A client
// whose protocol has sessions is given an id, and the service may keep state under it.
//
// Every tool reads its arguments leniently (arguments.go), and keeps its answer to a size that clients take (answer.go).
package mcpserve

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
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

// Endpoint is one MCP server, which may be mounted at several addresses.
type Endpoint[C rest.Caller] struct {
	Router *rest.Router[C]
	// Pick returns the tools for a caller, and the caller as they see it. Session is "" if the client has none.
	Pick func(caller C, session string) (*Server[C], C, error)
	// Failure, if set, is what a refusal's result holds in place of the REST error.
	Failure func(*api.Error) any
}

// Server is one set of tools, resources and prompts.
type Server[C rest.Caller] struct {
	*mcp.Server
	endpoint *Endpoint[C]
	// Nothing is ever pushed, so no capability says that its list announces changes.
	capabilities *mcp.ServerCapabilities
}

// NewServer returns a server with no tools.
func (e *Endpoint[C]) NewServer(name, instructions string) *Server[C] {
	s := &Server[C]{endpoint: e, capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: name, Version: e.Router.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: s.capabilities,
		// The credential picks the server, so no answer may be cached for another caller.
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	s.AddReceivingMiddleware(s.onlyDeclared, printableURIs)
	return s
}

// AddPrompt adds a prompt, and declares that the server has some.
func (s *Server[C]) AddPrompt(prompt *mcp.Prompt, handler mcp.PromptHandler) {
	s.capabilities.Prompts = &mcp.PromptCapabilities{}
	s.Server.AddPrompt(prompt, handler)
}

// AddResource adds a resource, and declares that the server has some.
func (s *Server[C]) AddResource(resource *mcp.Resource, handler mcp.ResourceHandler) {
	s.capabilities.Resources = &mcp.ResourceCapabilities{}
	s.Server.AddResource(resource, handler)
}

// onlyDeclared refuses the methods of a capability that the server lacks, which the SDK would answer with empty lists.
func (s *Server[C]) onlyDeclared(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		capability, _, _ := strings.Cut(method, "/")
		if (capability == "prompts" && s.capabilities.Prompts == nil) || (capability == "resources" && s.capabilities.Resources == nil) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found: this server has no " + capability}
		}
		return next(ctx, method, req)
	}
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
			e.Router.Refuse(w, r, r.URL.Path, err)
			return
		}
		if r.Method == http.MethodDelete {
			if err := e.deleteSession(r.Context(), current.caller, r.Header.Get(sessionHeader)); err != nil {
				e.Router.Refuse(w, r, r.URL.Path, err)
				return
			}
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
	if err := e.mustNotBeDeleted(r.Context(), caller, session); err != nil {
		return nil, err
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
