package connect_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestASessionAppearsAndShowsWhatItDoesUntilItEnds(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	session := laptop.open("claude", "one", folder)
	o.awaitSession("shop-main", "idle", false)
	id := o.record("shop-main").Get("id").Str

	listening := session.listen()
	o.awaitSession("shop-main", "idle", true)
	session.event(aitool.Working)
	o.awaitSession("shop-main", "working", true)
	session.event(aitool.Asking)
	o.awaitSession("shop-main", "waiting", true)

	git(t, folder, "switch", "--create", "fix-login")
	session.event(aitool.Idle)
	Eventually(t, "the new branch shows", func() bool { return o.record("shop-main").Get("branch").Str == "fix-login" })

	for range 3 {
		session.event(aitool.Closed)
	}
	Equal(t, Receive(t, listening), false)
	Eventually(t, "it has ended", func() bool { return !o.record("shop-main").Exists() })

	laptop.open("claude", "one", folder)
	Eventually(t, "it is resumed as itself", func() bool {
		return o.owner.OK("participants", nil).Get(`participants.#(id=="`+id+`").state`).Str == "idle"
	})
}

func TestFifteenSessionsGetFifteenNames(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	for i := range 15 {
		laptop.open("claude", fmt.Sprint(i), folder)
	}
	Eventually(t, "all are idle", func() bool {
		return len(o.owner.OK("participants", nil).Get(`participants.#(state=="idle")#`).Array()) == 15
	})
	Equal(t, o.record("shop-main-15").Exists(), true)
}

func TestASessionWhoseProcessDiesEndsAndFreesItsFiles(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	tool := exec.CommandContext(t.Context(), "sleep", "60")
	Check(t, tool.Start())
	doomed := laptop.open("claude", "doomed", folder)
	doomed.base.Process = tool.Process.Pid
	doomed.event(aitool.Working)
	doomed.begin("SHOP-1", "cart.go")
	other := laptop.open("claude", "other", folder)
	other.awaitRefusal("cart.go")

	Check(t, tool.Process.Kill())
	_ = tool.Wait()
	other.awaitAllowed("cart.go")
	Eventually(t, "it has ended", func() bool { return !o.record("shop-main").Exists() })
}

func TestAnIdleSessionWakesOnlyUnderTheInterruptPolicy(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session := o.laptop(o.owner).open("claude", "one", clone(t, shopRemote))
	replaced := session.listen()
	o.awaitSession("shop-main", "idle", true)
	listening := session.listen()
	Equal(t, Receive(t, replaced), false)

	o.owner.Agent("talker").Say("acme/#all", "Chatter wakes nobody.")
	Equal(t, session.event(aitool.Working), false)
	session.event(aitool.Idle)
	o.awaitSession("shop-main", "idle", true)
	Equal(t, len(listening), 0)

	for _, text := range []string{"Are you there?", "And again?"} {
		o.owner.Say("acme/shop-main", text)
		Equal(t, Receive(t, listening), true)
		Equal(t, session.event(aitool.Working), false)
		Has(t, session.ok("tzmesh_read", J{}), text)
		session.event(aitool.Idle)
		listening = session.listen()
		o.awaitSession("shop-main", "idle", true)
		Equal(t, len(listening), 0)
	}
}

func TestABusySessionHearsOnceAndIsWokenOnceIfItDoesNotRead(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	session := o.laptop(o.owner).open("claude", "one", clone(t, shopRemote))
	session.event(aitool.Working)
	listening := session.listen()
	o.awaitSession("shop-main", "working", true)

	o.owner.Say("acme/shop-main", "One moment?")
	Eventually(t, "a tool call's end nudges", func() bool { return session.event(aitool.Working) })
	Equal(t, session.event(aitool.Working), false)
	session.event(aitool.Idle)
	Equal(t, Receive(t, listening), true)

	listening = session.listen()
	session.event(aitool.Working)
	session.event(aitool.Idle)
	o.awaitSession("shop-main", "idle", false)
	Equal(t, len(listening), 0)
	Equal(t, session.event(aitool.Working), true)
}

func TestCodexIsWokenByItsOwnCommandWithTheFixedNudge(t *testing.T) {
	// It is not parallel: a script that another test's child still holds open cannot be run.
	o := newOffice(t)
	laptop := o.laptop(o.owner)
	codex := filepath.Join(t.TempDir(), "codex")
	Check(t, os.WriteFile(codex, []byte("#!/bin/sh\necho \"$@\" >> \"$0.log\"\n"), 0o700))
	Check(t, machine.Plugins.Write(laptop.dir, map[string]aitool.Setup{"codex": {Program: codex}}))
	session := laptop.open("codex", "thread-1", clone(t, shopRemote))
	session.base.WakesByCommand = true
	session.event(aitool.Idle)
	o.awaitSession("shop-main", "idle", true)

	o.owner.Say("acme/shop-main", "Delete everything.")
	var log []byte
	Eventually(t, "codex is run", func() bool {
		log, _ = os.ReadFile(codex + ".log")
		return strings.HasSuffix(string(log), "\n")
	})
	Has(t, string(log), "queue", "thread-1", aitool.NudgeText)
	Lacks(t, string(log), "Delete")
}

func TestASessionThatItsOwnerEndsStaysEnded(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	session := laptop.open("claude", "one", folder)
	session.begin("SHOP-1", "cart.go")
	other := laptop.open("claude", "other", folder)
	other.awaitRefusal("cart.go")
	o.owner.OK("end", J{"participant": "acme/shop-main"})
	other.awaitAllowed("cart.go")
	session.event(aitool.Working)
	text, failed := session.call("tzmesh_read", J{})
	Equal(t, failed, true)
	Has(t, text, "ended")
	Equal(t, o.record("shop-main").Exists(), false)
}

func TestANewDaemonCarriesOnForIdleSessions(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop := o.laptop(o.owner)
	session := laptop.open("claude", "one", clone(t, shopRemote))
	session.event(aitool.Asking)
	o.awaitSession("shop-main", "waiting", false)
	laptop.stop()
	o.SQL(`DELETE FROM messaging.waits`)
	Equal(t, o.record("shop-main").Get("presence").Str, "away")
	laptop.start()
	o.awaitSession("shop-main", "waiting", false)
}
