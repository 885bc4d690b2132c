package server_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/store"
)

// onThreeReplicas does the same work on each at once.
func onThreeReplicas(w *World, work func(*World) error) {
	var replicas sync.WaitGroup
	for _, replica := range []*World{w, w.Replica(), w.Replica()} {
		replicas.Go(func() { Equal(w.T, errorText(work(replica)), "") })
	}
	replicas.Wait()
}

func TestAnIdleSessionIsEndedOnceHoweverManyReplicasLook(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	for range 20 {
		acme.Register(J{})
	}
	w.SQL(`
		UPDATE messaging.listeners SET created_at = now() - interval '2 days', last_call = now() - interval '2 days';
		CREATE TABLE public.endings (id text);
		CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN INSERT INTO public.endings VALUES (NEW.id); RETURN NEW; END';
		CREATE TRIGGER noted AFTER UPDATE OF ended_at ON messaging.participants FOR EACH ROW EXECUTE FUNCTION public.note()`)
	onThreeReplicas(w, func(replica *World) error { return replica.Messaging.Tidy(t.Context()) })
	Equal(t, w.Count(`SELECT count(*) FROM public.endings`), 20)
	Equal(t, w.Count(`SELECT count(DISTINCT id) FROM public.endings`), 20)
}

func TestALapsedClaimIsAnnouncedOnceHoweverManyReplicasLook(t *testing.T) {
	t.Parallel()
	w := Start(t)
	w.Replica()
	w.Replica()
	acme := w.Account("acme")
	project := acme.OK("POST /api/mesh/project", J{"name": "Sample"}).Get("data.id").Str
	lead := acme.In(project)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Sample."})
	for _, name := range []string{"gone", "here"} {
		ticket := lead.OK("POST /api/mesh/ticket", Ticket()).Get("data.key").Str
		lead.Pair(name, "generator").OK("POST /api/mesh/begin", J{"ticketId": ticket, "files": []string{name}, "acknowledgeCriteria": true})
	}
	listener, err := pgx.ConnectConfig(t.Context(), w.DB.Projects.Config().ConnConfig)
	Check(t, err)
	defer listener.Close(t.Context())
	// A slow deletion keeps the first replica at work until the others have come to the same row.
	_, err = listener.Exec(t.Context(), `
		LISTEN meshdeck;
		UPDATE projects.agents SET last_call = now() - interval '1 day' WHERE name = 'gone';
		CREATE FUNCTION public.delay() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN OLD; END';
		CREATE TRIGGER slow AFTER DELETE ON projects.claims FOR EACH ROW EXECUTE FUNCTION public.delay()`)
	Check(t, err)

	// The replicas look every 15 s. After the first word, the others have a while in which to repeat it.
	ctx, enough := context.WithTimeout(t.Context(), time.Minute)
	defer enough()
	announced := 0
	for {
		heard, err := listener.WaitForNotification(ctx)
		if err != nil {
			break
		}
		if words := strings.Count(heard.Payload, " work "+project); words > 0 {
			announced += words
			time.AfterFunc(2*time.Second, enough)
		}
	}
	Equal(t, announced, 1)
	Equal(t, w.Count(`SELECT count(*) FROM projects.claims`), 1)
}

func TestReplicasThatPruneAtOnceTakeOnlyWhatHasExpired(t *testing.T) {
	w := Start(t)
	stays := w.SignIn(w.Account("acme"))
	rows := func() []int {
		var counts []int
		for _, table := range []string{"dashboard.logins", "dashboard.sessions", "identity.browsers", "identity.grants"} {
			counts = append(counts, w.Count(`SELECT count(*) FROM `+table))
		}
		return counts
	}
	before := rows()
	w.SQL(`
		CREATE TABLE public.kept AS
		SELECT id FROM dashboard.logins UNION SELECT account_id FROM identity.grants`)
	for _, login := range []string{"globex", "initech", "umbrella"} {
		w.SignIn(w.Account(login))
	}
	w.SQL(`
		UPDATE dashboard.logins SET expires_at = now() WHERE id NOT IN (TABLE public.kept);
		UPDATE identity.browsers SET expires_at = now() WHERE account_id NOT IN (TABLE public.kept);
		UPDATE identity.tokens SET expires_at = now()
			WHERE grant_id IN (SELECT id FROM identity.grants WHERE account_id NOT IN (TABLE public.kept))`)
	onThreeReplicas(w, func(replica *World) error {
		logins, err := store.New(replica.DB.Dashboard, NewKey(t))
		if err != nil {
			return err
		}
		return errors.Join(logins.Prune(t.Context()), replica.Accounts.Prune(t.Context()))
	})
	Equal(t, rows(), before)
	Equal(t, stays.Open("/me").URL.Path, "/me")
}
