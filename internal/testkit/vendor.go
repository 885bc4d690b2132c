package testkit

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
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
)

// ourArguments and ourResults are the fields that this implementation adds to documented calls.
var (
	ourArguments = map[string][]string{
		"participants": {"participant", "kind", "query", "presence", "order", "activity", "limit", "cursor"},
		"profile_set":  {"participant", "global", "team", "owner_visibility"}, "register": {"client_id"},
		"members": {"limit", "cursor"}, "directory": {"limit", "cursor"},
		"remove_message": {"case", "version"}, "remove_member": {"case", "version"},
	}
	ourResults = []string{
		"mark", "in_person", "removed", "own", "invited", "next_cursor", "field", "reason",
		"role", "scopes", "columns", "claimTimeoutMinutes", "briefUpdatedBy", "briefUpdatedAt", "briefUnread",
	}
)

// Vendor is a proxy that makes a server look like a vendor's: it has only the documented calls, and sends a brief's goals and stack as lists.
type Vendor struct {
	URL string
	// Whole lets everything through as it is.
	Whole bool
	t     *testing.T
	world atomic.Pointer[World]
	fault atomic.Pointer[http.HandlerFunc]

	mu    sync.Mutex
	calls map[string][]string
}

// NewVendor starts a proxy. Front gives it a server, which may need to know its address first.
func NewVendor(t *testing.T) *Vendor {
	v := &Vendor{t: t, calls: map[string][]string{}}
	transport := &http.Transport{DisableCompression: true}
	proxy := &httputil.ReverseProxy{
		Transport: transport, ModifyResponse: v.plainer,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(v.world.Load().Address)
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Del("Accept-Encoding")
		},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !v.intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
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

func (v *Vendor) intercept(w http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	v.mu.Lock()
	for _, path := range []string{"", r.URL.Path} {
		v.calls[path] = append(v.calls[path], string(body))
	}
	v.mu.Unlock()
	if fault := v.fault.Load(); fault != nil && *fault != nil {
		(*fault)(w, r)
		return true
	}
	if v.Whole {
		return false
	}
	for _, spec := range v.world.Load().Calls {
		if spec.Ours && spec.Method == r.Method && spec.Path == r.URL.Path {
			http.NotFound(w, r)
			return true
		}
	}
	var arguments J
	_ = json.Unmarshal(body, &arguments)
	for _, name := range ourArguments[strings.TrimPrefix(r.URL.Path, "/api/tzmesh/")] {
		if _, sent := arguments[name]; sent {
			v.t.Errorf("%s was sent %q, which is ours", r.URL.Path, name)
		}
	}
	return false
}

func (v *Vendor) plainer(res *http.Response) error {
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
	res.Body, res.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	res.Header.Del("Content-Length")
	return err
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
