package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// The build tag "long" raises these.
var kills, databaseRestarts = 3, 2

// sendGap leaves the browser, which shares the machine, time to draw what arrives.
const sendGap = 25 * time.Millisecond

// traffic is agents that send steadily to their owner, each repeating a send until it is acknowledged.
type traffic struct {
	t            *testing.T
	owner        Caller
	acknowledged atomic.Int64
	repeated     atomic.Int64
	stopping     atomic.Bool
	senders      sync.WaitGroup
	bots         []Caller
	// sent is each bot's acknowledged texts, in order.
	sent [][]string
}

func startTraffic(t *testing.T, owner Caller) *traffic {
	load := &traffic{t: t, owner: owner, sent: make([][]string, 3)}
	for i := range load.sent {
		bot := owner.Agent(fmt.Sprint("bot", i))
		load.bots = append(load.bots, bot)
		load.senders.Go(func() {
			for !load.stopping.Load() && t.Context().Err() == nil {
				text := fmt.Sprintf("m-%d-%d", i, len(load.sent[i]))
				for t.Context().Err() == nil {
					reply := bot.Do("send", J{"to": owner.Handle, "text": text, "client_id": text})
					if reply.Get("message.id").Exists() {
						break
					}
					if reply.Status/100 == 4 {
						t.Errorf("a fault was blamed on the sender, who would give up: %s", reply.Raw)
						return
					}
					load.repeated.Add(1)
					time.Sleep(20 * time.Millisecond)
				}
				load.sent[i] = append(load.sent[i], text)
				load.acknowledged.Add(1)
				time.Sleep(sendGap)
			}
		})
	}
	t.Cleanup(load.senders.Wait)
	load.awaitMoreSends()
	return load
}

func (load *traffic) awaitMoreSends() {
	load.t.Helper()
	goal := load.acknowledged.Load() + 30
	Eventually(load.t, "more sends are acknowledged", func() bool { return load.acknowledged.Load() >= goal })
}

// finish checks that each acknowledged message is there once and in order, and returns the text of one more.
func (load *traffic) finish() string {
	load.stopping.Store(true)
	load.senders.Wait()
	const last = "the last word"
	for i, bot := range load.bots {
		receipt := bot.Say(load.owner.Handle, last)
		var stored []string
		for before := receipt.Get("seq").Int(); before > 1; {
			page := load.owner.OK("history", J{
				"channel": receipt.Get("channel").Str,
				"before":  before,
				"limit":   200,
			}).Get("messages").Array()
			var texts []string
			for _, message := range page {
				texts, before = append(texts, message.Get("text").Str), min(before, message.Get("seq").Int())
			}
			stored = append(texts, stored...)
		}
		if !slices.Equal(stored, load.sent[i]) {
			load.t.Errorf("%d messages were acknowledged and %d are stored: %.2000s", len(load.sent[i]), len(stored), fmt.Sprint(stored))
		}
	}
	load.t.Logf("%d messages, %d repeated sends", load.acknowledged.Load(), load.repeated.Load())
	return last
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	s, owner, p := signedIn(t)
	load := startTraffic(t, owner)
	p.open("/me/messages")
	defer p.withoutReload()()
	for range kills {
		_ = s.Stop(os.Kill)
		s.restart()
		load.awaitMoreSends()
	}
	p.sees(load.finish())
	p.stopsSeeing("Not live")
}

func TestDatabaseRestartsLoseAndDoubleNothing(t *testing.T) {
	c := newCluster(t)
	server := c.serve("127.0.0.1:0")
	owner, link := c.account(server.Origin, "acme")
	p := (&site{Process: server, t: t}).signIn(link)
	load := startTraffic(t, owner)
	p.open("/me/messages")
	defer p.withoutReload()()
	for i := range databaseRestarts {
		if i%2 == 0 {
			c.crash()
		} else {
			Check(t, c.db.Close())
		}
		Equal(t, owner.Do("GET /health", nil).Status, 200)
		ready := owner.Do("GET /ready", nil)
		Equal(t, ready.Status, 503)
		Equal(t, ready.Get("reason").Str, "The database does not answer.")
		c.start()
		load.awaitMoreSends()
		Eventually(t, "it is ready again", func() bool { return owner.Do("GET /ready", nil).Status == http.StatusOK })
	}
	p.sees(load.finish())
	p.stopsSeeing("Not live")
}

func TestASlowBrowserKeepsUpWithABusyPage(t *testing.T) {
	_, owner, p := signedIn(t)
	load := startTraffic(t, owner)
	p.open("/me/messages")
	// Each patch now takes longer to draw than the next takes to come. Drawn one by one, these would outlast the test's patience.
	p.eval(`document.addEventListener("afterpatch", () => { for (const end = Date.now() + 400; Date.now() < end; ); })`)
	for range 12 {
		load.awaitMoreSends()
	}
	p.sees(load.finish())
}

// fleet is two replicas behind nginx.
type fleet struct {
	*cluster
	origin    string
	addresses [2]string
	replicas  [2]*harness.Process
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{cluster: newCluster(t), addresses: [2]string{freeAddress(t), freeAddress(t)}}
	front := freeAddress(t)
	f.origin = "http://" + front
	f.startReplica(0)
	f.startReplica(1)
	startNginx(t, front, f.addresses, "30s")
	return f
}

func (f *fleet) startReplica(i int) {
	f.replicas[i] = f.serve(f.addresses[i], "--public-url", f.origin, "--trusted-proxy", "127.0.0.1/32")
	Eventually(f.t, "the replica is ready", func() bool { return f.at(i, Caller{T: f.t}).Do("GET /ready", nil).Status == http.StatusOK })
}

// at returns a caller that goes straight to one replica.
func (f *fleet) at(i int, c Caller) Caller {
	c.Origin = "http://" + f.addresses[i]
	return c
}

func TestRollingRestartsThatRotateTheKeyLoseNothingAndSignNobodyOut(t *testing.T) {
	f := newFleet(t)
	owner, link := f.account(f.origin, "acme")
	p := (&site{Process: f.replicas[0], t: t}).signIn(link)
	b := Browser{T: t, Visitor: harness.NewVisitor(f.origin)}
	b.Fill(b.Open("/me"), "login", "acme", "password", Password)
	load := startTraffic(t, owner)
	p.open("/me/messages")
	defer p.withoutReload()()
	var browsing sync.WaitGroup
	browsing.Go(func() {
		for !load.stopping.Load() && !t.Failed() {
			page := b.Open("/me/agents")
			Has(t, page.Body, "acme/bot0")
			Lacks(t, page.Body, "did not answer")
		}
	})
	defer browsing.Wait()

	key := f.dir + "/secret.key"
	before, err := os.ReadFile(key)
	Check(t, err)
	for _, step := range []string{"Step 1 of 3", "Step 2 of 3"} {
		for i, left := range []string{"(2 to go)", "(1 to go)"} {
			Has(t, f.command("key", "rotate"), step, left)
			Check(t, f.replicas[i].Stop(os.Interrupt))
			load.awaitMoreSends()
			f.startReplica(i)
		}
	}
	Has(t, f.command("key", "rotate"), "The key is rotated")
	after, err := os.ReadFile(key)
	Check(t, err)
	Lacks(t, string(after), string(before[:32]), "old ", "next ")
	// Now neither replica knows the old key.
	for i := range f.replicas {
		Check(t, f.replicas[i].Stop(os.Interrupt))
		f.startReplica(i)
	}
	p.sees(load.finish())
	// The sign-in service still knows the browser too, so a fresh sign-in asks for no password.
	browsing.Wait()
	Equal(t, b.Open("/auth/start").URL.Path, "/me")
}

func TestBehindNginxAMessageThroughOneReplicaReachesAnIdlePageAndAnAgentOnAnother(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	owner, link := f.account(f.origin, "acme")
	b := Browser{T: t, Visitor: harness.NewVisitor(f.origin)}
	Check(t, b.UseLink(t.Context(), link, Password))
	bot := owner.Agent("bot")
	bot.Say("acme", "hello")
	wake := strings.TrimPrefix(bot.OK("wake_url", nil).Get("wake_url").Str, f.origin)
	woken := Later(func() Reply { return f.at(1, bot.With("")).Do("GET "+wake+"?seconds=60", nil) })
	// nginx gives the replicas a stream each.
	pages := []*Stream{b.Watch("/me/messages"), b.Watch("/me/messages")}

	// Being idle for longer than nginx's read time-out is the thing under test.
	time.Sleep(32 * time.Second)
	f.at(0, owner).Say(bot.ID, "after a long silence")
	sent := time.Now()
	for _, page := range pages {
		page.Await("after a long silence")
	}
	// Were the stream buffered, it would show only with a later heartbeat, if at all.
	if took := time.Since(sent); took > 5*time.Second {
		t.Errorf("the message took %s to show", took)
	}
	t.Logf("the message showed after %s", time.Since(sent))
	Has(t, Receive(t, woken).Raw, "a message is waiting")
}
