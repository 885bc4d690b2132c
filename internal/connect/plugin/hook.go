package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// hookPatience leaves the process time to start and to exit within the 300 ms that a hook may hold up a tool.
const hookPatience = 210 * time.Millisecond

// runHook answers the hook whose input is on stdin. Whatever goes wrong, it lets the tool carry on.
func runHook(dir machine.Dir, tool aitool.Tool, listen bool) (exitCode int) {
	ctx, cancel := context.WithTimeout(context.Background(), hookPatience)
	defer cancel()
	ask := func(event aitool.Event) aitool.Answer {
		if event.Kind == aitool.Listening {
			return askUntilAnswered(context.Background(), dir, daemon.Request{Event: &event}).Answer
		}
		if event.Kind == aitool.Deciding {
			return awaitDecision(dir, event)
		}
		reply, _ := daemon.Ask(ctx, dir, daemon.Request{Event: &event})
		return reply.Answer
	}

	var output aitool.Output
	// Go ends a panic with exit code 2, which the tools take for a refusal.
	_ = guard.Contain(func() error {
		input, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		output = tool.Hook(input, listen, ask)
		return nil
	})
	fmt.Fprint(os.Stdout, output.Stdout)
	fmt.Fprint(os.Stderr, output.Stderr)
	return output.ExitCode
}

// awaitDecision asks no second daemon, which might have missed that the terminal has answered.
func awaitDecision(dir machine.Dir, event aitool.Event) aitool.Answer {
	if !dir.SendsApprovals() {
		return aitool.Answer{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), aitool.DecisionTimeout+time.Second)
	defer cancel()
	reply, err := daemon.Ask(ctx, dir, daemon.Request{Event: &event})
	if err != nil {
		return aitool.Answer{}
	}
	return reply.Answer
}
