package connect_test

import (
	"os"
	"testing"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// stopText is what a tool call would be refused with because the session is stopped.
func (s terminal) stopText() string {
	s.t.Helper()
	event := s.base
	event.Kind = aitool.Unchanged
	return s.ask(event).Stop
}

func (s terminal) awaitStopped(stopped bool) {
	s.t.Helper()
	Eventually(s.t, "the daemon hears of the stop or the start", func() bool { return (s.stopText() != "") == stopped })
}

// openElsewhere opens a session in a terminal of another process.
func (l *laptop) openElsewhere(tool, id, folder string) terminal {
	session := terminal{laptop: l, base: aitool.Event{Tool: tool, Session: id, Folder: folder, Process: os.Getppid()}}
	session.event(aitool.Opened)
	return session
}

func TestAStoppedSessionIsRefusedAndNotWokenUntilItIsStarted(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session := o.laptop(o.owner).open("claude", "one", clone(t, shopRemote))
	listening := session.listen()
	o.awaitSession("shop-main", "idle", true)
	who := J{"participants": []string{"shop-main"}}
	for range 2 {
		o.owner.OK("agent_stop", J{"participants": who["participants"], "reason": "Wrong branch"})
		session.awaitStopped(true)
		o.owner.Say("acme/shop-main", "This waits")
		Has(t, session.stopText(), "Wrong branch", "end your turn")
		for _, tool := range []string{"tzmesh_read", "tzmesh_participants", "mesh_status"} {
			text, failed := session.call(tool, J{})
			Equal(t, failed, true)
			Has(t, text, "Wrong branch")
		}
		Equal(t, session.event(aitool.Working), false)
		session.event(aitool.Idle)
		Equal(t, len(listening), 0)

		o.owner.OK("agent_start", who)
		Equal(t, Receive(t, listening), true)
		Has(t, session.ok("tzmesh_read", J{}), "This waits")
		session.event(aitool.Idle)
		listening = session.listen()
		o.awaitSession("shop-main", "idle", true)
	}
}

func TestAStopPassesToTheNextSessionInItsTerminalAlone(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	session := laptop.open("claude", "one", folder)
	o.awaitSession("shop-main", "idle", false)
	o.owner.OK("agent_stop", J{"participants": []string{"shop-main"}, "reason": "Wrong branch"})
	session.awaitStopped(true)
	laptop.openElsewhere("claude", "beside", folder).ok("tzmesh_read", J{})

	for _, id := range []string{"two", "three"} {
		session.event(aitool.Closed)
		session = laptop.open("claude", id, folder)
		Has(t, session.stopText(), "Wrong branch")
		text, _ := session.call("tzmesh_read", J{})
		Has(t, text, "Wrong branch")
	}
	heir := o.owner.OK("participants", J{"presence": "stopped"}).Get(`participants.#(host_session=="three").id`).Str
	o.owner.OK("agent_start", J{"participants": []string{heir}})
	session.awaitStopped(false)
	session.event(aitool.Closed)
	laptop.open("claude", "four", folder).ok("tzmesh_read", J{})
}

func TestCodexsTerminalsAreToldApartByTheirFolders(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	session := laptop.open("codex", "one", folder)
	o.awaitSession("shop-main", "idle", false)
	o.owner.OK("agent_stop", J{"participants": []string{"shop-main"}})
	session.awaitStopped(true)
	laptop.open("codex", "elsewhere", clone(t, shopRemote)).ok("tzmesh_read", J{})
	Has(t, laptop.open("codex", "new", folder).stopText(), "has stopped")
}

func TestAStopOutlastsAnOutageAndAnOutageStopsNothing(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	stopped := laptop.open("claude", "one", folder)
	o.awaitSession("shop-main", "idle", false)
	free := laptop.openElsewhere("claude", "two", folder)
	o.awaitSession("shop-main-2", "idle", false)
	o.owner.OK("agent_stop", J{"participants": []string{"shop-main"}})
	stopped.awaitStopped(true)

	laptop.stop()
	o.network.setDown(true)
	laptop.start()
	Has(t, stopped.stopText(), "has stopped")
	Equal(t, free.stopText(), "")

	laptop.stop()
	o.network.setDown(false)
	o.owner.OK("agent_stop", J{"all": true, "reason": "While you were away"})
	laptop.start()
	free.awaitStopped(true)
	Has(t, laptop.open("gemini", "new", folder).stopText(), "While you were away")
	o.owner.OK("agent_start", J{"all": true})
	stopped.awaitStopped(false)
	free.awaitStopped(false)
}
