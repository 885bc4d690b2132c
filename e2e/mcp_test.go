package e2e_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheTypeScriptClientSignsInAndTalksToAGoClientWhileTheOwnerWatches(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	// People type localhost as often as the address that is printed.
	ts := connectTypeScript(p, strings.Replace(s.Origin, "127.0.0.1", "localhost", 1)+"/mcp", func() { p.checkAccessibility("consent") })
	Equal(t, len(ts.tools), 19)
	other := owner.Agent("reviewer").Connect("/mcp", WithSessions)

	me := ts.ok("tzmesh_register", J{"name": "task", "host": "TypeScript"})
	Lacks(t, me.Raw, "mdk_")
	p.open("/me/messages")
	defer p.withoutReload()()
	ts.ok("tzmesh_send", J{"to": "acme/reviewer", "text": "Could you look at this?"})
	p.sees("Could you look at this?")

	hold := Later(func() string {
		out, _ := exec.CommandContext(t.Context(), "sh", "-c", me.Get("hold").Str).Output()
		return string(out)
	})
	asked := other.OK("tzmesh_read", J{"ack": true}).Get("messages.0")
	other.OK("tzmesh_send", J{"channel": asked.Get("channel").Str, "text": "Approved.", "reply_to": asked.Get("id").Str})
	Equal(t, Receive(t, hold), "tzMesh: a message is waiting.\n"+me.Get("hold").Str+"\n")

	// The second round is a terminal that still holds the token which the first has replaced.
	for range 2 {
		Equal(t, ts.refreshAtOnce(6), 6)
	}

	ts.fresh = true
	as := me.Get("participant.id").Str
	Equal(t, ts.ok("tzmesh_read", J{"as": as, "ack": true}).Get("messages.0.text").Str, "Approved.")
	ts.ok("tzmesh_send", J{"as": as, "to": "acme/reviewer", "text": "Thank you."})
	p.sees("Approved.", "Thank you.")
}

func TestTheExampleAgentAnswers(t *testing.T) {
	t.Parallel()
	s := serve(t)
	owner, _ := s.account("acme")
	agent := owner.Agent("echo")
	binary := t.TempDir() + "/echo"
	Check(t, exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../examples/echo").Run())
	echo := exec.CommandContext(t.Context(), binary)
	echo.Env = append(os.Environ(), "MESHDECK_URL="+s.Origin, "MESHDECK_KEY="+agent.Token)
	Check(t, echo.Start())

	Equal(t, owner.OK("send", J{"to": agent.Handle, "text": "hello", "wait": 30}).Get("messages.0.text").Str, "You said: hello")
	owner.OK("end", J{"participant": agent.ID, "listener": "l1"})
	Has(t, Receive(t, Later(echo.Wait)).Error(), "exit status 1")
}
