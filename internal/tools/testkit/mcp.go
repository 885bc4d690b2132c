package testkit

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
)

// App is an AI tool that has registered itself.
type App struct {
	*World
	ID, Verifier string
}

// AppRedirect is where an App asks to be sent back to. Nothing follows it.
const AppRedirect = "http://127.0.0.1/callback"

// App registers an AI tool.
func (w *World) App(name string) App {
	w.T.Helper()
	created := Caller{T: w.T, Origin: w.Address}.Do("POST /oauth/register", J{
		"client_name":                name,
		"redirect_uris":              []string{AppRedirect},
		"token_endpoint_auth_method": "none",
	})
	Equal(w.T, created.Status, http.StatusCreated)
	return App{World: w, ID: created.Get("client_id").Str, Verifier: oauth2.GenerateVerifier()}
}

// AuthorizeURL asks for the resource at a path, with any parameters changed.
func (a App) AuthorizeURL(resource string, change url.Values) string {
	query := url.Values{
		"client_id": {a.ID}, "redirect_uri": {AppRedirect}, "response_type": {"code"}, "state": {"s"}, "resource": {a.Origin + resource},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(a.Verifier)}, "code_challenge_method": {"S256"},
	}
	maps.Copy(query, change)
	return "/oauth/authorize?" + query.Encode()
}

// Consent answers the consent page with names and values in pairs, and returns the query that the app is sent back with.
func (a App) Consent(b Browser, resource string, answers ...string) url.Values {
	a.T.Helper()
	b.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(r.URL.String(), AppRedirect) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	back, err := url.Parse(b.Fill(b.Open(a.AuthorizeURL(resource, nil)), answers...).Header.Get("Location"))
	Check(a.T, err)
	return back.Query()
}

// Token posts to the token endpoint.
func (a App) Token(pairs ...string) gjson.Result {
	return gjson.Parse(a.Browser().Submit("/oauth/token", append([]string{"client_id", a.ID}, pairs...)...).Body)
}

// SignIn takes the app through consent, with any more answers, and returns its tokens.
func (a App) SignIn(b Browser, resource string, answers ...string) gjson.Result {
	a.T.Helper()
	code := a.Consent(b, resource, append([]string{"decision", "allow"}, answers...)...).Get("code")
	return a.Token("grant_type", "authorization_code", "code", code,
		"code_verifier", a.Verifier, "redirect_uri", AppRedirect, "resource", a.Origin+resource)
}

// Tool returns a caller that holds an AI tool's token for the resource at a path.
// It resets the owner's password, which signs out earlier ones.
func (w *World) Tool(owner Caller, resource string, answers ...string) Caller {
	w.T.Helper()
	return owner.With(w.App("Sample Tool").SignIn(w.SignIn(owner), resource, answers...).Get("access_token").Str)
}

// MCP is one connection of the official Go client.
type MCP struct {
	*mcp.ClientSession
	t *testing.T
}

// The versions of the protocol with and without sessions.
const (
	WithSessions = "2025-11-25"
	Sessionless  = "2026-07-28"
)

// callerTransport sends a caller's bearer and headers.
type callerTransport struct{ Caller }

func (c callerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, c.Header)
	r.Header.Set("Authorization", "Bearer "+c.Token)
	return http.DefaultTransport.RoundTrip(r)
}

// Connect opens the MCP server at a path, in one version of the protocol.
func (c Caller) Connect(path, version string) MCP {
	c.T.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: c.Origin + path, HTTPClient: &http.Client{Transport: callerTransport{c}}}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	session, err := client.Connect(c.T.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	Check(c.T, err)
	c.T.Cleanup(func() { _ = session.Close() })
	return MCP{session, c.T}
}

// RPC sends one request to the MCP server at a path, with no client, to see the answer as it is written.
func (c Caller) RPC(path, method string, params J) gjson.Result {
	c.T.Helper()
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {WithSessions},
	}
	maps.Copy(header, c.Header)
	c.Header = header
	return c.Do("POST "+path, J{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).Result
}

// ListTools returns the tools of the MCP server at a path, as they are written.
func (c Caller) ListTools(path string) []gjson.Result {
	c.T.Helper()
	return c.RPC(path, "tools/list", J{}).Get("result.tools").Array()
}

// Call calls a tool, whose result must be one line of JSON, and may be followed by a project's postscript.
func (m MCP) Call(tool string, arguments J) (answer gjson.Result, failed bool) {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	Check(m.t, err)
	text, _ := result.Content[0].(*mcp.TextContent)
	isOneAnswer := len(result.Content) == 1 || len(result.Content) == 2 && fromPeople(result).Exists()
	if !isOneAnswer || !gjson.Valid(text.Text) || strings.Contains(text.Text, "\n") {
		m.t.Fatalf("%s did not answer one line of JSON: %s", tool, text.Text)
	}
	return gjson.Parse(text.Text), result.IsError
}

// FromPeople calls a project's tool, and returns what people have said with its result, whether or not that is a refusal.
func (m MCP) FromPeople(tool string, arguments J) gjson.Result {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	Check(m.t, err)
	return fromPeople(result)
}

func fromPeople(result *mcp.CallToolResult) gjson.Result {
	if len(result.Content) < 2 {
		return gjson.Result{}
	}
	return gjson.Get(result.Content[1].(*mcp.TextContent).Text, "fromPeople")
}

// Text calls a tool that must succeed, and returns its result as it came, JSON or not.
func (m MCP) Text(tool string, arguments J) string {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	Check(m.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		m.t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	return text
}

// OK calls a tool that must succeed.
func (m MCP) OK(tool string, arguments J) gjson.Result {
	m.t.Helper()
	answer, failed := m.Call(tool, arguments)
	if failed {
		m.t.Fatalf("%s %v: %s", tool, arguments, answer.Raw)
	}
	return answer
}

// Refused calls a tool that must fail with this code, and returns its whole result.
func (m MCP) Refused(code, tool string, arguments J) string {
	m.t.Helper()
	answer, failed := m.Call(tool, arguments)
	if !failed || (answer.Get("error").Str != code && answer.Get("error.code").Str != code) {
		m.t.Errorf("%s %v: got %s, want %s", tool, arguments, answer.Raw, code)
	}
	return answer.Raw
}
