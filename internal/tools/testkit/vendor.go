package testkit

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

// documentedArguments is all that the dashboard may send to a vendor's service. A new argument is refused until it is listed.
var documentedArguments = map[string]string{
	"register": "kind name title description website social image tags visibility owner_visibility admits one_way capacity queue " +
		"global team attach program_secret label",
	"profile_set": "as name title description website social image tags visibility admits one_way capacity queue",
	"account_set": "handle unlisted public answered_by", "end": "participant listener", "interrupt_policy": "mentions",
	"create": "as name kind mode creator description", "channel_set": "as channel mode description posters moderators listed",
	"join": "as channel", "leave": "as channel", "members": "as channel", "invite": "as channel participant",
	"send": "as to channel text client_id reply_to", "directory": "query handle kind", "report_message": "as channel message note",
	"remove_message": "as channel message reason", "remove_member": "as channel participant reason until",

	"GET context": "compact", "GET board": "sprintId status limit cursor", "GET search": "q scope limit",
	"GET ticket": "key id includeLedger includeComments", "PATCH ticket": "ticketId status priority assignToSelf unassign reviewHandoff",
	"POST ticket": "title type description riskClass expectedFiles acceptanceCriteria doneDefinition verificationCommand sprintId tags " +
		"priority points",
	"POST sprint": "name goal startDate endDate capacityPoints", "POST sprint/assign": "ticketId sprintId idempotencyKey",
	"PATCH brief": "scope goals stack constraints context expectedVersion",
}

// ourResults are the fields that this implementation adds to the answers of documented calls.
var ourResults = []string{
	"mark", "in_person", "removed", "own", "invited", "next_cursor", "field", "reason", "unchanged", "versions",
	"earlier", "outcome", "no_moderator", "because", "poster_ids", "moderator_ids", "invitations", "stopped", "last_wait",
	"column", "columnNames", "result", "faults", "filesToClaim", "carriedTo", "consent", "requireConsent", "byAgent",
	"role", "scopes", "columns", "claimTimeoutMinutes", "briefUpdatedBy", "briefUpdatedAt", "briefUnread",
}

// Vendor is a proxy that makes a server look like a vendor's.
// It has only the documented calls, and sends a brief's goals and stack as lists.
type Vendor struct {
	URL string
	// Whole lets everything through as it is.
	Whole bool
	t     *testing.T
	world atomic.Pointer[World]
	fault atomic.Pointer[http.HandlerFunc]
	proxy http.Handler

	mu    sync.Mutex
	calls map[string][]string
}

// NewVendor starts a proxy. Front gives it a server, which may need to know its address first.
func NewVendor(t *testing.T) *Vendor {
	v := &Vendor{t: t, calls: map[string][]string{}}
	transport := &http.Transport{DisableCompression: true}
	v.proxy = &httputil.ReverseProxy{
		Transport: transport, ModifyResponse: v.stripOurResults,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(v.world.Load().Address)
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Del("Accept-Encoding")
		},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(v.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(transport.CloseIdleConnections)
	t.Cleanup(server.Close)
	v.URL = server.URL
	return v
}

// Front puts the proxy in front of a server.
func (v *Vendor) Front(w *World) { v.world.Store(w) }

// Fail has fault answer every request, until it is called with nil.
func (v *Vendor) Fail(fault http.HandlerFunc) { v.fault.Store(&fault) }

// Calls returns the body of each request so far to a path, or with "" of every request.
func (v *Vendor) Calls(path string) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.calls[path])
}

func (v *Vendor) serve(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	v.mu.Lock()
	for _, path := range []string{"", r.URL.Path} {
		v.calls[path] = append(v.calls[path], string(body))
	}
	v.mu.Unlock()
	if fault := v.fault.Load(); fault != nil && *fault != nil {
		(*fault)(w, r)
		return
	}
	v.Pass(w, r)
}

// Pass answers a request as the service does when all is well.
func (v *Vendor) Pass(w http.ResponseWriter, r *http.Request) {
	if v.Whole {
		v.proxy.ServeHTTP(w, r)
		return
	}
	for _, spec := range v.world.Load().Calls {
		if spec.Ours && spec.Method == r.Method && spec.Path == r.URL.Path {
			http.NotFound(w, r)
			return
		}
	}
	v.checkArguments(r)
	v.proxy.ServeHTTP(w, r)
}

// readBody leaves the body to be read again.
func readBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (v *Vendor) checkArguments(r *http.Request) {
	call, isMessaging := strings.CutPrefix(r.URL.Path, "/api/tzmesh/")
	if path, isProjects := strings.CutPrefix(r.URL.Path, "/api/mesh/"); isProjects {
		call = r.Method + " " + path
	} else if !isMessaging {
		return
	}
	arguments := J{}
	_ = json.Unmarshal(readBody(r), &arguments)
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(arguments)), maps.Keys(r.URL.Query())) {
		if !slices.Contains(strings.Fields(documentedArguments[call]), name) {
			v.t.Errorf("%s was sent %q, which a vendor's service does not take", call, name)
		}
	}
}

func (v *Vendor) stripOurResults(res *http.Response) error {
	if v.Whole || !strings.HasPrefix(res.Request.URL.Path, "/api/") {
		return nil
	}
	defer res.Body.Close()
	var answer any
	if err := json.NewDecoder(res.Body).Decode(&answer); err != nil {
		return err
	}
	strip(answer)
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	res.Body, res.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	res.Header.Del("Content-Length")
	return nil
}

func strip(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			strip(item)
		}
	case J:
		for name, field := range value {
			if text, ok := field.(string); ok && text != "" && (name == "goals" || name == "stack") {
				value[name] = strings.Split(text, "\n")
			} else if slices.Contains(ourResults, name) {
				delete(value, name)
			}
			strip(field)
		}
	}
}
