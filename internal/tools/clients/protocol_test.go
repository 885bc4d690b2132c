//go:build clients

package clients_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	// stdio stands for the plugin's server among the paths of the plain addresses.
	stdio       = "stdio"
	tokenBudget = 3000
)

var mcpServers = []string{"/mcp", "/api/mcp", stdio}

func (w *world) stdioCommand() []string {
	return []string{w.machineDir().Program(), "plugin", "mcp", "claude"}
}

func (w *world) startStdio(t *testing.T) *exec.Cmd {
	return w.command(t.Context(), w.stdioCommand()[0], w.stdioCommand()[1:]...)
}

func (w *world) dial(t *testing.T, server string) *mcp.ClientSession {
	if server != stdio {
		return w.owner(t).Connect(server, WithSessions).ClientSession
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: w.startStdio(t)}, nil)
	Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func (w *world) forEachServer(t *testing.T, run func(t *testing.T, server string)) {
	for _, server := range mcpServers {
		t.Run(strings.TrimPrefix(server, "/"), func(t *testing.T) {
			t.Parallel()
			run(t, server)
		})
	}
}

var scenarioPattern = regexp.MustCompile(`(?m)^  - (\S+)`)

// whyNot says why a scenario does not apply to a server, or "". One that it does not know is run.
func whyNot(scenario, server string, declared *mcp.ServerCapabilities) string {
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(scenario, prefix) })
	}
	switch {
	case begins("tools-call-", "elicitation-", "json-schema-", "server-sse-polling", "prompts-get-", "completion-complete",
		"resources-read-", "resources-templates-", "resources-subscribe", "resources-unsubscribe"):
		return "they call tools, prompts or resources that only the suite's sample server has"
	case begins("logging-") && declared.Logging == nil, //nolint:staticcheck // The suite's versions of the protocol have logging.
		begins("prompts-") && declared.Prompts == nil, begins("resources-") && declared.Resources == nil:
		return "the server does not declare the capability"
	case begins("server-sse-", "dns-") && server == stdio:
		return "they are about HTTP"
	}
	return ""
}

func (w *world) runConformance(t *testing.T) {
	conformance := filepath.Join(w.modules, ".bin/conformance")
	scenarios := scenarioPattern.FindAllStringSubmatch(w.run(t, conformance, "list", "--server"), -1)
	w.forEachServer(t, func(t *testing.T, server string) {
		declared := w.dial(t, server).InitializeResult().Capabilities
		proxy := httptest.NewServer(w.withoutSignIn(t, server))
		defer proxy.Close()
		defer proxy.CloseClientConnections()
		byReason := map[string][]string{}
		for _, match := range scenarios {
			scenario, reason := match[1], whyNot(match[1], server, declared)
			byReason[reason] = append(byReason[reason], scenario)
			if reason == "" {
				output := w.run(t, conformance, "server", "--url", proxy.URL, "--scenario", scenario)
				t.Logf("%s: %s", scenario, strings.TrimSpace(output[max(0, strings.LastIndex(output, "Passed:")):]))
				Has(t, output, " 0 failed")
			}
		}
		Has(t, strings.Join(byReason[""], " "), "server-initialize", "tools-list")
		delete(byReason, "")
		for reason, left := range byReason {
			t.Logf("Not run, because %s: %s", reason, strings.Join(left, ", "))
		}
	})
}

// withoutSignIn serves an MCP server as the suite needs it: over HTTP, and to a client with no token.
func (w *world) withoutSignIn(t *testing.T, server string) http.Handler {
	if server == stdio {
		return &stdioBridge{t: t, world: w}
	}
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path = "http", serverAddress, server
		r.Out.Header.Set("Authorization", "Bearer "+w.person.Token)
		// A request that names another host reaches the server as it is.
		if strings.HasPrefix(r.In.Host, "127.0.0.1:") {
			r.Out.Host = serverAddress
		}
		if r.In.Header.Get("Origin") == "http://"+r.In.Host {
			r.Out.Header.Set("Origin", "http://"+r.Out.Host)
		}
	}}
}

// stdioBridge passes each posted message, unchanged, to a stdio server that it starts for each new client.
type stdioBridge struct {
	t     *testing.T
	world *world

	mu     sync.Mutex
	input  io.Writer
	output *bufio.Reader
}

func (b *stdioBridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	answer, err := b.exchange(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if answer == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer)
}

// exchange has no answer for a notification.
func (b *stdioBridge) exchange(body io.Reader) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	message, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	if gjson.GetBytes(message, "method").Str == "initialize" {
		if err := b.start(); err != nil {
			return nil, fmt.Errorf("start the server: %w", err)
		}
	}
	if _, err := b.input.Write(append(message, '\n')); err != nil {
		return nil, err
	}
	if !gjson.GetBytes(message, "id").Exists() {
		return nil, nil
	}
	return b.output.ReadBytes('\n')
}

func (b *stdioBridge) start() error {
	cmd := b.world.startStdio(b.t)
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	b.input, b.output = input, bufio.NewReader(output)
	// The end of the test's context has killed it by then.
	b.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd.Start()
}

func (w *world) runInspector(t *testing.T) {
	w.forEachServer(t, func(t *testing.T, server string) {
		target := w.stdioCommand()
		if server != stdio {
			target = []string{w.server.Origin + server, "--header", "Authorization: Bearer " + w.person.Token}
		}
		for _, era := range []string{"legacy", "modern"} {
			args := slices.Concat([]string{"--cli"}, target, []string{"--method", "tools/list", "--strict", "--protocol-era", era})
			var warnings bytes.Buffer
			cmd := w.command(t.Context(), filepath.Join(w.modules, ".bin/mcp-inspector"), args...)
			cmd.Stderr = &warnings
			output, err := cmd.Output()
			Equal(t, warnings.String(), "")
			Check(t, err)
			Equal(t, gjson.GetBytes(output, "tools.#").Int() > 0, true)
		}
	})
}

// countTokens counts what a model is given: the instructions, and each tool's name, description and input schema.
func (w *world) countTokens(t *testing.T) {
	const script = `console.log(String(require("gpt-tokenizer/encoding/o200k_base").countTokens(require("fs").readFileSync(0, "utf8"))))`
	for _, server := range mcpServers {
		session := w.dial(t, server)
		listed, err := session.ListTools(t.Context(), nil)
		Check(t, err)
		var shown []mcp.Tool
		for _, tool := range listed.Tools {
			shown = append(shown, mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema})
		}
		text, err := json.Marshal(shown)
		Check(t, err)
		cmd := w.command(t.Context(), w.path("bin/node"), "-e", script)
		cmd.Dir, cmd.Stdin = w.modules, strings.NewReader(session.InitializeResult().Instructions+string(text))
		output, err := cmd.Output()
		Check(t, err)
		tokens, err := strconv.Atoi(strings.TrimSpace(string(output)))
		Check(t, err)
		t.Logf("%s: %d tools, %d tokens", server, len(shown), tokens)
		if server == stdio && tokens >= tokenBudget {
			t.Errorf("the plugin's tools take %d tokens", tokens)
		}
	}
}
