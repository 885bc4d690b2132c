package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/web"
)

const agentsPage = "/me/agents"

// words are named by what makes each one hard to search for.
var words = map[string]string{
	"rare": "quagga", "common": "tests", "no match": "zyzzyva", "a ticket's key": "PAY-10",
	"old only": "legacy", "two characters": "用户", "two letters, no match": "qz",
}

var (
	ticketWords  = []string{"rare", "common", "no match", "a ticket's key"}
	messageWords = slices.Concat(ticketWords, []string{"old only", "two characters", "two letters, no match"})
)

// queries are the variants in which a route is asked for. One that is not here is asked for plainly.
var queries = map[string][]string{
	"/me/search":                       searchesFor(messageWords...),
	"/me/jump":                         append(searchesFor(ticketWords...), "?q=agent-a"),
	"/me/agents":                       {"", "?order=activity", "?q=service+7"},
	"/me/keys":                         {"", "?show=stale"},
	"/me/keys/end":                     {"?pick={agent}-{key}"},
	"/me/messages/{channel}":           {"", "?before=100", "?since={last 100}", "?since=1"},
	"/me/moderation":                   {"", "?order=reports", "?state=closed&sender=globex", "?sender=globex/bot"},
	"/me/moderation/removals":          {"", "?state=past"},
	"/me/moderation/selected/dismiss":  {"?{ten cases}"},
	"/me/moderation/selected/message":  {"?{ten cases}"},
	"/me/moderation/selected/account":  {"?{ten cases}"},
	"/me/moderation/selected/both":     {"?{ten cases}"},
	"/projects/join":                   {"?code={invitation}"},
	"/projects/{project}/board":        append(searchesFor(ticketWords...), "", "?status=done", "?readiness=draft", "?readiness=ready"),
	"/projects/{project}/board/move":   {"?pick={ticket}"},
	"/projects/{project}/board/plan":   {"?pick={ticket}"},
	"/projects/{project}/board/cancel": {"?pick={ticket}"},
	"/projects/{project}/ledger":       append(searchesFor(ticketWords...), ""),
}

// publicPages need no sign-in, and signInPages are the sign-in service's own for someone who has one.
var (
	publicPages = []string{"/@globex/bot", "/@" + neighbourLogin, "/c/tavern", "/login", "/welcome/{link}", web.SignedOutPath}
	signInPages = []string{"/consent?{request}", "/device"}
)

func searchesFor(names ...string) (all []string) {
	for _, name := range names {
		all = append(all, "?q={"+name+"}")
	}
	return all
}

func (f *fixture) pageTargets(s *script) []target {
	f.addWebhook(s)
	floors := f.pageFloors(s)
	all := slices.Clone(floors)
	add := func(browser *harness.Visitor, pattern, query string) {
		t := page(s, browser, "page "+pattern+query, f.address(s, pattern+query))
		t.covers, t.floor = pattern, floorFor(t, floors)
		all = append(all, t)
	}
	for _, route := range web.Routes {
		variants := queries[route.Pattern]
		if variants == nil && route.Page != nil {
			variants = []string{""}
		}
		for _, query := range variants {
			add(f.browser, route.Pattern, query)
		}
	}
	add(f.browser, "/me/channels/{moderated channel}", "")
	add(f.browser, "/me/inbox/{question item}", "")
	for _, pattern := range signInPages {
		add(f.browser, pattern, "")
	}
	for _, pattern := range publicPages {
		add(harness.NewVisitor(f.process.Origin), pattern, "")
	}
	return all
}

// addWebhook adds one with a full log. It is paused, so that nothing that is timed causes a delivery.
func (f *fixture) addWebhook(s *script) {
	in := messaging.WebhookCreateRequest{WebhookOptions: messaging.WebhookOptions{URL: f.receiver.URL}}
	webhook := messaging.WebhookRequest{Webhook: do(s, messaging.WebhookCreate, f.owner, in).Webhook.ID}
	do(s, messaging.WebhookSet, f.owner, messaging.WebhookSetRequest{WebhookRequest: webhook, Paused: new(true)})
	for range messaging.MaxLogged {
		do(s, messaging.WebhookTest, f.owner, webhook)
	}
	f.ids["webhook"] = webhook.Webhook
}

var wildcard = regexp.MustCompile(`\{[^}]+\}`)

// address fills in a pattern's wildcards.
func (f *fixture) address(s *script, pattern string) string {
	return wildcard.ReplaceAllStringFunc(pattern, func(match string) string {
		name := harness.SampleFor(pattern, strings.Trim(match, "{}"))
		value := f.ids[name] + url.QueryEscape(words[name])
		if value == "" {
			s.try(func() error { return fmt.Errorf("nothing times %s, whose %s has no value", pattern, match) })
		}
		return value
	})
}

// page reads a page once, for its size and to see that it works.
func page(s *script, browser *harness.Visitor, name, address string) target {
	return target{name: name, workers: readers, bytes: len(openPage(s, browser, address).Body), call: get(browser, address)}
}

var (
	refusal = regexp.MustCompile(`role="alert"><[^/].{0,400}`)
	// Every page has warnings that are hidden, and a dialog may show one as advice.
	warning = regexp.MustCompile(`(hidden>)?<div class="notice tone-warn">`)
)

// failureIn finds what says, in a page that answered 200, that a form or a search failed.
func failureIn(address, html string) string {
	for _, found := range warning.FindAllStringSubmatch(html, -1) {
		if found[1] == "" && strings.Contains(address, "q=") {
			return "with a warning"
		}
	}
	return refusal.FindString(html)
}

func openPage(s *script, browser *harness.Visitor, address string) (answer harness.Answer) {
	s.try(func() (err error) {
		answer, err = browser.Visit(s.ctx, address, nil)
		if err != nil {
			return err
		}
		if said := failureIn(address, answer.Body); answer.Status != http.StatusOK || said != "" {
			return fmt.Errorf("%s answered %d %s", address, answer.Status, said)
		}
		return nil
	})
	return answer
}

// get reads a page as a browser does, compressed, and takes the bytes as they come. Headers are names and values in turn.
func get(browser *harness.Visitor, address string, headers ...string) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		req, err := browser.Request(ctx, address, nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept-Encoding", "gzip")
		for header := range slices.Chunk(headers, 2) {
			req.Header.Set(header[0], header[1])
		}
		res, err := browser.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK || res.Request.URL.Path != req.URL.Path {
			return fmt.Errorf("%s answered %s at %s", address, res.Status, res.Request.URL.Path)
		}
		_, err = io.Copy(io.Discard, res.Body)
		return err
	}
}
