package main

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/identity"
)

const (
	questionPush = "alert: a question until the push service has it"
	pushGoal     = 250 * time.Millisecond
	questionPath = "/questions"
)

// receiver stands in for a push service and for webhooks' receivers, on loopback.
type receiver struct {
	*httptest.Server
	// questions receives for each request to questionPath.
	questions chan struct{}
}

func newReceiver() *receiver {
	to := &receiver{questions: make(chan struct{}, 1)}
	to.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusCreated)
		if r.URL.Path != questionPath {
			return
		}
		select {
		case to.questions <- struct{}{}:
		default:
		}
	}))
	return to
}

// alertTargets have an account of their own, so that nothing else that is timed causes a delivery.
func (f *fixture) alertTargets(s *script) []target {
	var alerted person
	s.try(func() (err error) {
		alerted, err = f.signIn(s.ctx, "umbrella", identity.SignIn)
		return err
	})
	browser := f.inBrowser(s, alerted.account)
	targets := []target{f.questionPushTarget(s, alerted, browser)}
	targets = append(targets, f.pushTargets(browser)...)
	return append(targets, f.webhookTargets(s, alerted.owner)...)
}

func (f *fixture) subscription(s *script, path string) (in messaging.PushSubscribeRequest) {
	s.try(func() error {
		key, err := ecdh.P256().GenerateKey(rand.Reader)
		if err != nil {
			return err
		}
		encode := base64.RawURLEncoding.EncodeToString
		in.Keys = messaging.PushKeys{P256DH: encode(key.PublicKey().Bytes()), Auth: encode([]byte(rand.Text()[:16]))}
		return nil
	})
	in.Endpoint = f.receiver.URL + path
	return in
}

// questionPushTarget times each question as the first for a while, since those that follow one are grouped on purpose.
func (f *fixture) questionPushTarget(s *script, alerted person, browser api.Client) target {
	asker := newAgent(s, alerted.owner, "asker", messaging.Profile{})
	do(s, messaging.PushSubscribe, browser, f.subscription(s, questionPath))
	var last messaging.Receipt
	next := func(s *script) messaging.SendRequest {
		if last.ID != "" {
			do(s, messaging.Send, alerted.owner, messaging.SendRequest{Channel: last.Channel, ReplyTo: last.ID, Text: "Yes"})
		}
		s.try(func() error {
			return postgres.Exec(s.ctx, f.db.Messaging, "forget the last alert", `DELETE FROM alert_schedules WHERE account_id = @account`,
				postgres.Args{"account": alerted.account})
		})
		time.Sleep(50 * time.Millisecond)
		return messaging.SendRequest{Text: "May I drop this table?", Choices: []string{"Yes", "No"}}
	}
	return timed(questionPush, "", next, func(ctx context.Context, in messaging.SendRequest) error {
		began := time.Now()
		sent, err := messaging.Send.Do(ctx, asker, in)
		if err != nil {
			return err
		}
		last = sent.Message
		select {
		case <-f.receiver.questions:
		case <-time.After(5 * time.Second):
			return errors.New("no push came")
		}
		if f.firstPush == 0 {
			f.firstPush = time.Since(began)
		}
		return nil
	})
}

func (o *outcome) judgePush() {
	if r, measured := o.result(questionPush); measured {
		o.judge("A question reaches the push service", "250 ms", max(r.p95, o.firstPush) < pushGoal,
			"median %.0f ms, p95 %.0f ms; the first, which starts the queue, %.0f ms", ms(r.median), ms(r.p95), ms(o.firstPush))
	}
}

func (f *fixture) pushTargets(browser api.Client) []target {
	fresh := func(s *script) messaging.PushSubscribeRequest { return f.subscription(s, "/"+rand.Text()) }
	subscribe := func(s *script) { do(s, messaging.PushSubscribe, browser, fresh(s)) }
	level := func(level messaging.AlertLevel) messaging.PushSetRequest {
		return messaging.PushSetRequest{PushOptions: messaging.PushOptions{Level: level}}
	}
	quiet := func(on bool) messaging.QuietHoursRequest { return messaging.QuietHoursRequest{On: &on} }
	return []target{
		write(messaging.PushSubscribe, browser, fresh),
		read(messaging.PushList, browser, api.None{}),
		write(messaging.PushSet, browser,
			after(undo(messaging.PushSet, browser, level(messaging.AlertEverything)), level(messaging.AlertUrgent))),
		write(messaging.PushTest, browser, always(messaging.PushRequest{})),
		write(messaging.PushUnsubscribe, browser, after(subscribe, messaging.PushRequest{})),
		write(messaging.Looking, browser, always(messaging.LookingRequest{})),
		write(messaging.QuietHoursSet, browser, after(undo(messaging.QuietHoursSet, browser, quiet(true)), quiet(false))),
	}
}

func (f *fixture) webhookTargets(s *script, owner api.Client) []target {
	create := messaging.WebhookCreateRequest{WebhookOptions: messaging.WebhookOptions{URL: f.receiver.URL + "/webhook"}}
	add := func(s *script) messaging.WebhookRequest {
		return messaging.WebhookRequest{Webhook: do(s, messaging.WebhookCreate, owner, create).Webhook.ID}
	}
	kept := add(s)
	deleteOthers := func(s *script) {
		for _, webhook := range do(s, messaging.Webhooks, owner, messaging.WebhooksRequest{}).Webhooks {
			if webhook.ID != kept.Webhook {
				do(s, messaging.WebhookDelete, owner, messaging.WebhookRequest{Webhook: webhook.ID})
			}
		}
	}
	return []target{
		write(messaging.WebhookTest, owner, always(kept)),
		read(messaging.WebhookLog, owner, kept),
		read(messaging.Webhooks, owner, messaging.WebhooksRequest{}),
		write(messaging.WebhookSet, owner, func(*script) messaging.WebhookSetRequest {
			return messaging.WebhookSetRequest{WebhookRequest: kept, WebhookOptions: messaging.WebhookOptions{Name: newName()}}
		}),
		write(messaging.WebhookRotate, owner, always(messaging.WebhookRotateRequest{WebhookRequest: kept})),
		write(messaging.WebhookDelete, owner, add),
		write(messaging.WebhookCreate, owner, after(deleteOthers, create)),
	}
}
