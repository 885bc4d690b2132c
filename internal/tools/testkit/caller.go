package testkit

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/services/identity"
)

// Password is every test account's.
const Password = "correct horse battery"

// J is a JSON object. Tests spell out the wire's names, so that renaming a Go field cannot change them unnoticed.
type J = map[string]any

// Caller makes REST calls with one bearer.
type Caller struct {
	T             *testing.T
	Origin, Token string
	// ID and Handle are an agent's or an account's.
	ID, Handle string
	Header     http.Header
}

// Reply is an answer, whatever its status.
type Reply struct {
	gjson.Result
	Status int
	Header http.Header
}

// Do makes a call: a messaging call by its name, or any other as "METHOD /path". A string body is sent as it is.
func (c Caller) Do(call string, body any) Reply {
	c.T.Helper()
	method, path, ok := strings.Cut(call, " ")
	if !ok {
		method, path = http.MethodPost, "/api/tzmesh/"+call
	}
	var data []byte
	if raw, ok := body.(string); ok {
		data = []byte(raw)
	} else if body != nil {
		data, _ = json.Marshal(body)
	}
	req, err := http.NewRequestWithContext(c.T.Context(), method, c.Origin+path, bytes.NewReader(data))
	Check(c.T, err)
	maps.Copy(req.Header, c.Header)
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return Reply{Result: gjson.Result{Raw: err.Error()}}
	}
	defer res.Body.Close()
	data, _ = io.ReadAll(res.Body)
	result := gjson.ParseBytes(data)
	result.Raw = string(data)
	return Reply{Result: result, Status: res.StatusCode, Header: res.Header}
}

// OK makes a call that must succeed.
func (c Caller) OK(call string, body any) gjson.Result {
	c.T.Helper()
	reply := c.Do(call, body)
	if reply.Status != http.StatusOK {
		c.T.Fatalf("%s %.200v: %d %s", call, body, reply.Status, reply.Raw)
	}
	return reply.Result
}

// Refused makes a call that must fail with this code, and returns its sentence.
func (c Caller) Refused(code, call string, body any) string {
	c.T.Helper()
	reply := c.Do(call, body)
	got, sentence := reply.Get("error").String(), reply.Get("detail").String()
	if reply.Get("error").IsObject() {
		got, sentence = reply.Get("error.code").String(), reply.Get("error.message").String()
	}
	if got != code || sentence == "" || reply.Status < http.StatusBadRequest {
		c.T.Errorf("%s %.200v: got %d %.400s, want %s", call, body, reply.Status, reply.Raw, code)
	}
	return sentence
}

// With returns a caller of the same server that holds another bearer.
func (c Caller) With(token string) Caller {
	c.Token = token
	return c
}

// In returns a caller whose calls are about one project.
func (c Caller) In(project string) Caller {
	c.Header = http.Header{"X-Mesh-Project": {project}}
	return c
}

// Client is the same bearer, for the typed API.
func (c Caller) Client() api.Client { return api.Client{URL: c.Origin, Credential: api.Token(c.Token)} }

// Register creates a participant, and returns a caller that holds its secret.
func (c Caller) Register(body J) Caller {
	c.T.Helper()
	created := c.OK("register", body)
	return Caller{
		T:      c.T,
		Origin: c.Origin,
		Token:  created.Get("secret").Str,
		ID:     created.Get("participant.id").Str,
		Handle: created.Get("participant.handle").Str,
	}
}

// Agent registers an agent with one key, and any more arguments.
func (c Caller) Agent(name string, more ...J) Caller {
	c.T.Helper()
	body := J{"kind": "standing", "name": name, "program_secret": true}
	for _, m := range more {
		maps.Copy(body, m)
	}
	return c.Register(body)
}

// Public is the argument that makes an agent public.
var Public = J{"visibility": "public"}

// Say sends a message, and returns its receipt.
func (c Caller) Say(to, text string) gjson.Result {
	c.T.Helper()
	return c.OK("send", J{"to": to, "text": text}).Get("message")
}

// Account creates an account, and returns a caller that holds a personal token of it.
func (w *World) Account(login string) Caller {
	w.T.Helper()
	account, err := w.Accounts.Add(w.T.Context(), login)
	Check(w.T, err)
	token, err := w.Accounts.PersonalToken(w.T.Context(), account)
	Check(w.T, err)
	return Caller{T: w.T, Origin: w.Address, Token: token, ID: account.ID, Handle: account.Login}
}

// Link returns a new link at which an account chooses a password.
func (w *World) Link(owner Caller) string {
	w.T.Helper()
	link, err := w.Accounts.Link(w.T.Context(), identity.Account{ID: owner.ID, Login: owner.Handle}, identity.ChoosePassword)
	Check(w.T, err)
	return link
}

// Suspend suspends or reinstates an account.
func (w *World) Suspend(owner Caller, suspended bool) {
	w.T.Helper()
	_, err := w.Accounts.SetSuspended(w.T.Context(), identity.Account{ID: owner.ID, Login: owner.Handle}, suspended)
	Check(w.T, err)
}

// SignIn returns a browser that has signed in for real, by choosing the account's password.
func (w *World) SignIn(owner Caller) Browser {
	w.T.Helper()
	b := w.Browser()
	Check(w.T, b.UseLink(w.T.Context(), w.Link(owner), Password))
	return b
}

// Browser returns a browser that is not signed in.
func (w *World) Browser() Browser { return Browser{T: w.T, Visitor: harness.NewVisitor(w.Address)} }
