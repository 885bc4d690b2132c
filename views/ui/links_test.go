package ui

import (
	"regexp"
	"strings"
	"testing"

	"github.com/a-h/templ"
)

func TestKeysAndHandlesAreLinks(t *testing.T) {
	const ticket, jump = "/projects/p1/tickets/", "/me/jump?q="
	link := regexp.MustCompile(`<a class="ref" href="([^"]*)"`)
	for text, want := range map[string]string{
		"See PAY-10.":                      ticket + "PAY-10",
		"**PAY-1** (PAY-2), PAY-3を":        ticket + "PAY-1 " + ticket + "PAY-2 " + ticket + "PAY-3",
		"\x1b[1mPAY-4\x1b[m":               ticket + "PAY-4",
		"OPS-7 is in two projects":         jump + "OPS-7",
		"Ask @globex/a_b, or @sage.":       jump + "globex/a_b " + jump + "sage",
		"- acme/bot and/or other/bot":      jump + "acme/bot",
		"UTF-8 SHA-256 APP-1 pay-1 PAY-01": "",
		"fix/PAY-1 PAY-1-b PAY-1.go PAY-":  "",
		"a@acme.example @a acme/shop/x.go": "",
		"`PAY-1 @sage`\n```\nPAY-1\n```":   "",
		"https://example.com/?a=PAY-1":     "",
	} {
		t.Run(text, func(t *testing.T) {
			var got []string
			for _, found := range link.FindAllStringSubmatch(markupOf(t, Markdown(text, "acme")), -1) {
				got = append(got, found[1])
			}
			if strings.Join(got, " ") != want {
				t.Errorf("it links to %q, want %q", got, want)
			}
		})
	}
}

func TestProjectsAreAskedForOnceAndOnlyForAKey(t *testing.T) {
	asked := 0
	ctx := WithReader(t.Context(), func() map[string]string { asked++; return nil })
	markupUnder(ctx, t, Markdown("A well-known fix for @sage, on 2027-01-04"))
	if asked != 0 {
		t.Error("they were asked for with no key in sight")
	}
	markupUnder(ctx, t, templ.Join(Markdown("PAY-1 PAY-2"), Prose("UTF-8")))
	if asked != 1 {
		t.Errorf("they were asked for %d times", asked)
	}
}

func TestAGuestGetsNoLinkIntoTheDashboard(t *testing.T) {
	if got := markupUnder(t.Context(), t, Markdown("PAY-1 @sage")); strings.Contains(got, "<a") {
		t.Errorf("got %s", got)
	}
}
