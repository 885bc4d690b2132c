package connect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
)

func (c Command) sayPlan(server, formerServer string, tools []foundTool) {
	c.say("This connects your AI tools to %s.\n\nOn this machine:", server)
	if formerServer != "" && formerServer != server {
		c.say("  - Sign out of %s", formerServer)
	}
	c.say("  - Keep one sign-in and a copy of this program in %s, which only you can read", c.Dir)
	for _, tool := range tools {
		c.say("%s:", tool.Name())
		for _, change := range tool.Plan(tool.setup) {
			c.say("  - %s", change)
		}
	}
}

func (c Command) sayWhatIsSent(approvals bool) {
	c.say("\nThe server learns each session's tool, repository, branch and state, and what it sends with Meshdeck's tools.")
	if approvals {
		c.say("Approvals are on. When Claude Code or OpenCode asks your permission, the server also gets the working folder and the")
		c.say("whole command or input, with any secret or file's text in it, and keeps them until the prompt is over.")
		c.say("Whoever is signed in to your account in a browser, or runs the server, can then allow that call on this machine.")
		c.say("`meshdeck connect --no-approvals` turns them off.")
	} else {
		c.say("It gets no prompt, transcript, command or file. With --approvals, you can answer permission prompts from your inbox.")
	}
	c.say("`meshdeck disconnect` undoes all of this.\n")
}

func (c Command) confirm(ctx context.Context) error {
	if c.Terminal == nil {
		return errors.New("nothing was changed: run this in a terminal, or agree with --yes")
	}
	_, _ = fmt.Fprint(c.Out, "Go ahead? [Y/n] ")
	agreed := make(chan bool, 1)
	go func() {
		answer, err := bufio.NewReader(c.Terminal.In).ReadString('\n')
		if err != nil {
			agreed <- false
			return
		}
		answer = strings.ToLower(strings.TrimSpace(answer))
		agreed <- answer == "" || answer == "y" || answer == "yes"
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case yes := <-agreed:
		if !yes {
			return errors.New("nothing was changed")
		}
		return nil
	}
}
