package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const waitingForLocks = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`

// outsider is a connection that belongs to no server.
func outsider(w *World) *pgx.Conn {
	conn, err := postgres.Connect(w.T.Context(), w.DB.Messaging.Config().ConnString())
	Check(w.T, err)
	w.T.Cleanup(func() { _ = conn.Close(w.T.Context()) })
	return conn
}

// holdLock runs a statement in a transaction that lasts until release.
func holdLock(w *World, statement string) (release func()) {
	conn := outsider(w)
	_, err := conn.Exec(w.T.Context(), "BEGIN; "+statement)
	Check(w.T, err)
	return func() { Check(w.T, conn.Close(w.T.Context())) }
}

func allSucceed(t *testing.T, replies []<-chan Reply) {
	t.Helper()
	for _, reply := range replies {
		got := Receive(t, reply)
		Equal(t, got.Status, http.StatusOK)
	}
}

func TestRequestsThatWaitForAChannelOrAProjectHoldNextToNoConnections(t *testing.T) {
	w := Start(t)
	acme, neighbour := w.Account("acme"), w.Account("neighbour")
	acme.OK("create", J{"name": "tavern", "kind": "public"})
	newProject := func(owner Caller) Caller {
		lead := owner.In(owner.OK("POST /api/mesh/project", J{"name": "Of " + owner.Handle}).Get("data.id").Str)
		lead.OK("PATCH /api/mesh/brief", J{"scope": "Sample."})
		return lead
	}
	lead, otherLead := newProject(acme), newProject(neighbour)
	var posters []Caller
	for i := range 20 {
		poster := w.Account(fmt.Sprint("poster", i)).Agent("bot")
		poster.OK("join", J{"channel": "#tavern"})
		posters = append(posters, poster)
	}
	bot := neighbour.Agent("bot")

	release := holdLock(w, `
		SELECT FROM messaging.channels WHERE mark = '#tavern' FOR NO KEY UPDATE;
		SELECT FROM projects.projects WHERE name = 'Of acme' FOR NO KEY UPDATE`)
	var replies []<-chan Reply
	for _, poster := range posters {
		replies = append(replies,
			Later(func() Reply { return poster.Do("send", J{"to": "#tavern", "text": "hello"}) }),
			Later(func() Reply { return lead.Do("POST /api/mesh/ticket/batch", J{"tickets": []J{Ticket(), Ticket()}}) }))
	}
	// Three wait at the channel, and two of one account at the project.
	Eventually(t, "the first requests reach the locks", func() bool { return w.Count(waitingForLocks) == 5 })
	bot.Say("neighbour", "still served")
	otherLead.OK("POST /api/mesh/ticket", Ticket())
	Equal(t, w.Count(waitingForLocks), 5)
	release()
	allSucceed(t, replies)
}

func TestAnAccountsAgentsWaitInTheirOwnShareAndAreRefusedPastIt(t *testing.T) {
	const waiting = 20
	w := Start(t, func(c *server.Config) { c.Rates.Share = share.Limits{Waiting: waiting, Unsent: 1 << 30} })
	acme, neighbour := w.Account("acme"), w.Account("neighbour").Agent("bot")
	hog := acme.Agent("hog")
	hog.Say("acme", "hello")

	release := holdLock(w, `SELECT FROM messaging.participants WHERE name = 'hog' FOR NO KEY UPDATE`)
	var replies []<-chan Reply
	var refused Reply
	for refused.Status == 0 {
		reply := Later(func() Reply { return hog.Do("profile_set", J{"title": "Busy"}) })
		neighbour.Say("neighbour", "still served")
		replies = append(replies, reply)
		for i, earlier := range replies {
			if len(earlier) > 0 && refused.Status == 0 {
				refused, replies = <-earlier, replies[:i]
			}
		}
	}
	Equal(t, refused.Status, http.StatusTooManyRequests)
	Equal(t, refused.Header.Get("Retry-After"), "2")
	Equal(t, len(replies) >= waiting, true)
	Equal(t, w.Count(waitingForLocks), 11)
	// The person has a share of their own.
	Has(t, w.SignIn(acme).Open("/me/agents").Body, "acme/hog")
	release()
	allSucceed(t, replies)
}

func TestASendWaitsForNoOtherTransactionsNotification(t *testing.T) {
	w := Start(t)
	other := w.Replica()
	acme := w.Account("acme")
	sender, reader := acme.Agent("sender"), acme.Agent("reader")
	reader.Origin = other.Address
	listener := outsider(w)
	_, err := listener.Exec(t.Context(), `LISTEN meshdeck`)
	Check(t, err)

	woken := Later(func() Reply { return reader.Do("read", J{"wait": 30}) })
	Eventually(t, "it waits", func() bool { return w.Count(`SELECT count(*) FROM messaging.waits`) == 1 })
	sender.Say(reader.Handle, "across replicas")
	Has(t, Receive(t, woken).Raw, "across replicas")
	for wake := "participant:" + reader.ID + " message"; ; {
		heard, err := listener.WaitForNotification(t.Context())
		Check(t, err)
		// What a transaction notifies itself has no line with its replica's id.
		Has(t, heard.Payload, "\n")
		if strings.Contains(heard.Payload, wake) {
			return
		}
	}
}

func TestAWaitIsWokenThoughTheSendersReplicaDiedBeforeItCouldSaySo(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	sender, reader := acme.Agent("sender"), acme.Agent("reader")
	sender.Say(reader.Handle, "first")
	reader.OK("read", J{"ack": true})
	woken := Later(func() Reply { return reader.Do("read", J{"wait": 30}) })
	Eventually(t, "it waits", func() bool { return w.Count(`SELECT count(*) FROM messaging.waits`) == 1 })

	// All that such a replica leaves: its last beat, and a commit that comes after its silence has been noticed.
	_, err := outsider(w).Exec(t.Context(), `SELECT pg_notify('meshdeck', E'doomed\n')`)
	Check(t, err)
	_, err = outsider(w).Exec(t.Context(), `
		SELECT pg_sleep(5.5);
		WITH c AS (UPDATE messaging.channels SET last_seq = 2 WHERE kind = 'direct' RETURNING *)
		INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT id, 2, 'm_last', now(), creator_id, 'message', 'its last words' FROM c`)
	Check(t, err)
	Has(t, Receive(t, woken).Raw, "its last words")
}
