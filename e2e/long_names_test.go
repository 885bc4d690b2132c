package e2e_test

import (
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestNamesAtTheirLimitsFitEveryPage(t *testing.T) {
	t.Parallel()
	s := serve(t)
	wide := func(n int) string { return strings.Repeat("W", n) }
	owner, link := s.account(strings.ToLower(wide(32)))
	p := s.signIn(link)
	bot := owner.Agent(wide(32), J{"title": wide(80), "label": wide(80), "visibility": "public", "tags": []string{wide(32)}})
	owner.Register(J{"name": wide(31)})
	channel := owner.OK("create", J{"name": wide(32), "kind": "public", "description": wide(120)}).Get("channel.id").Str
	bot.OK("join", J{"channel": channel})
	direct := bot.Say(owner.Handle, "`"+wide(640)+"`").Get("channel").Str

	other, _ := s.account(strings.Repeat("m", 32))
	stranger := other.Agent(wide(32))
	stranger.OK("join", J{"channel": channel})
	bot.OK("report_message", J{"channel": channel, "message": stranger.Say(channel, wide(640)).Get("id").Str, "note": wide(200)})
	reported := owner.OK("cases", nil).Get("cases.0.id").Str
	owner.OK("remove_member", J{"channel": channel, "participant": stranger.Handle, "reason": wide(200)})

	id := owner.OK("POST /api/mesh/project", J{"name": wide(100), "key": wide(10)}).Get("data.id").Str
	lead, project := owner.In(id), "/projects/"+id
	lead.OK("PATCH /api/mesh/brief", J{"scope": wide(400)})
	lead.OK("PATCH /api/mesh/project/settings", J{"columns": []string{wide(24)}})
	sprint := lead.OK("POST /api/mesh/sprint", J{"name": wide(200), "goal": wide(400)}).Get("data.id").Str
	ticket := lead.OK("POST /api/mesh/ticket", Ticket(J{
		"title":       wide(100),
		"description": wide(400),
		"sprintId":    sprint,
	})).Get("data.key").Str
	lead.Pair(wide(32), "generator").HandIn(ticket)

	for prefix, paths := range map[string][]string{
		"/me": {
			"", "/agents", "/agents/" + bot.ID, "/agents/" + bot.ID + "/edit",
			"/agents/" + bot.ID + "/keys/l1/rotate", "/keys", "/messages", "/messages/" + direct,
			"/channels", "/channels/" + channel, "/channels/" + channel + "/members",
			"/directory", "/search?q=www", "/connect", "/activity", "/settings",
		},
		"/me/moderation": {"?state=all", "/" + reported, "/removals", "/decisions"},
		project: {
			"", "/brief", "/brief/preview", "/brief/history", "/board", "/tickets/" + ticket, "/sprints/" + sprint,
			"/ledger", "/agents", "/settings",
		},
	} {
		for _, path := range paths {
			p.open(prefix + path)
			for _, width := range []int64{390, 1440} {
				Check(t, p.Look(width, "light"))
				const spills = `[document.documentElement, ...document.querySelectorAll(".main, .pane-body, .split-list, .column")]
					.some((e) => e.scrollWidth > e.clientWidth)`
				if evalAs[bool](p, spills) {
					t.Errorf("%s spills over at %d px", prefix+path, width)
				}
			}
		}
	}
}
