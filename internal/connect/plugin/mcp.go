package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// stdioServer offers the server's tools to one process of an AI tool, which may hold several sessions.
type stdioServer struct {
	dir machine.Dir
	// unstamped is the session of calls that name none, as when the tool's hooks are turned off. It ends with this process.
	unstamped aitool.Event
	// moreTools are those that the model is shown only on request.
	moreTools []machine.Tool
}

func serveMCP(ctx context.Context, dir machine.Dir, tool aitool.Tool, version string) error {
	catalog, err := machine.CatalogFile.Read(dir)
	if err != nil {
		return err
	}
	folder, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("find the working folder: %w", err)
	}
	s := &stdioServer{
		dir:       dir,
		unstamped: aitool.Event{Tool: tool.ID(), Session: rand.Text(), Folder: folder, Process: os.Getpid(), Kind: aitool.Working},
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "meshdeck", Version: version}, &mcp.ServerOptions{
		Instructions: catalog.Instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, offered := range catalog.Tools {
		if !offered.Everyday() {
			s.moreTools = append(s.moreTools, offered)
			continue
		}
		server.AddTool(&mcp.Tool{
			Name: offered.Name, Description: offered.Description, InputSchema: offered.InputSchema, Annotations: offered.Annotations,
		}, s.callEveryday)
	}
	server.AddTool(s.declareMore(), s.callMore)

	// An idle session fires no hook, so this is what brings back a daemon that has gone.
	go askUntilAnswered(ctx, dir, daemon.Request{Stay: true})
	return server.Run(ctx, &mcp.StdioTransport{})
}

func (s *stdioServer) callEveryday(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call, err := s.readCall(req.Params)
	if err != nil {
		return daemon.Failure(err), nil
	}
	return s.forward(ctx, call), nil
}

// readCall takes the session out of a call's arguments.
func (s *stdioServer) readCall(params *mcp.CallToolParamsRaw) (daemon.Call, error) {
	call := daemon.Call{From: s.unstamped, Name: params.Name, Arguments: machine.Arguments{}}
	if len(params.Arguments) > 0 {
		if err := json.Unmarshal(params.Arguments, &call.Arguments); err != nil {
			return daemon.Call{}, errors.New("a tool's arguments must be a JSON object")
		}
	}
	var stamp string
	// A missing stamp leaves it empty.
	_ = json.Unmarshal(call.Arguments[aitool.SessionArgument], &stamp)
	delete(call.Arguments, aitool.SessionArgument)
	// Codex names the session itself. A sub-agent's thread is not its parent's, but its session is.
	session, _ := params.Meta["sessionId"].(string)
	thread, _ := params.Meta["threadId"].(string)
	call.From.Session = cmp.Or(session, thread, stamp, s.unstamped.Session)
	return call, nil
}

func (s *stdioServer) forward(ctx context.Context, call daemon.Call) *mcp.CallToolResult {
	reply, err := daemon.Ask(ctx, s.dir, daemon.Request{Call: &call})
	if err != nil {
		return daemon.Failure(err)
	}
	return reply.Result
}
