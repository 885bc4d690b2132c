package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/views/ui"
)

func (f *fixture) formTargets(s *script) []target {
	f.ids["own"] = do(s, messaging.Send, f.owner, messaging.SendRequest{To: f.ids["agent"], Text: sentence}).Message.Channel
	return []target{
		f.form(s, "/me/messages/{own}", http.StatusSeeOther, func(*script) url.Values {
			return url.Values{"text": {sentence}, "client_id": {rand.Text()}}
		}),
		f.form(s, "/me/moderation/{closed case}/state", http.StatusSeeOther, after(f.reopenCase, url.Values{"state": {"dismissed"}})),
		f.form(s, "/projects/{project}/tickets/{reused ticket}/move?from=backlog",
			http.StatusSeeOther, after(f.moveToBacklog, url.Values{"status": {"in_progress"}})),
		f.form(s, "/projects/{project}/brief", http.StatusSeeOther, func(s *script) url.Values {
			edit := url.Values{"base.scope": {strconv.Itoa(do(s, projects.Show, f.lead, api.None{}).BriefVersion)}}
			ui.Track(edit, "scope", briefText)
			edit.Set("scope", briefText+rand.Text())
			return edit
		}),
		// This one answers with the token, which is shown once.
		f.form(s, "/me/settings/token", http.StatusOK, func(*script) url.Values {
			return url.Values{"label": {newName()}, "client_id": {rand.Text()}}
		}),
	}
}

// form times a post with scripts off, without the page that it leads to.
func (f *fixture) form(s *script, pattern string, success int, next input[url.Values]) target {
	client, address := *f.browser.Client, f.address(s, pattern)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	browser := harness.Visitor{Client: &client, Origin: f.browser.Origin}
	return timed("form "+pattern, "", next, func(ctx context.Context, values url.Values) error {
		answer, err := browser.Visit(ctx, address, values)
		if err != nil {
			return err
		}
		if answer.Status != success {
			return fmt.Errorf("it answered %d", answer.Status)
		}
		return nil
	})
}
