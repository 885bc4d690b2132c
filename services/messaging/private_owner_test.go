package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var privateOwner = J{"global": true, "visibility": "public"}

// masked is a tavern in which the account hush speaks through two global agents, and through one that carries its name.
type masked struct {
	tavern
	hush, sage, oracle, named Caller
}

func openMasked(t *testing.T) masked {
	v := masked{tavern: openTavern(t)}
	v.hush = v.Account("hush")
	v.sage, v.oracle, v.named = v.hush.Agent("sage", privateOwner), v.hush.Agent("oracle", privateOwner), v.hush.Agent("plain", Public)
	for _, agent := range []Caller{v.sage, v.oracle, v.named} {
		agent.OK("join", J{"channel": "#tavern"})
	}
	return v
}

// everythingAbout is all that the channel's owner can read that follows from one sender's cases.
func (v masked) everythingAbout(sender string) (all string) {
	list := v.owner.OK("cases", J{"state": "all", "sender": sender})
	for _, c := range list.Get("cases").Array() {
		detailed := v.owner.OK("cases", J{"case": c.Get("id").Str})
		all += detailed.Raw + v.owner.OK("cases", J{"state": "all", "sender": c.Get("account").Str}).Raw
		about := J{"removal": c.Get("appeals").Str, "channel": c.Get("mark").Str, "since": longAgo}
		about["message"] = detailed.Get("cases.0.detail.message.id").Str
		all += v.owner.OK("dossier", about).Raw
	}
	return all + list.Raw
}

func TestACaseTiesAPrivateAgentToNeitherItsAccountNorItsSiblings(t *testing.T) {
	v := openMasked(t)
	first := v.flag(v.sage, "first")
	v.flag(v.sage, "second")
	v.flag(v.oracle, "third")
	v.flag(v.named, "fourth")
	c := v.firstCase("open")
	alias := c.Get("account").Str
	Has(t, alias, "private.")
	Equal(t, c.Get("detail.[agent,agents,members,open_cases,other_count]").Raw, `["sage",[],1,2,1]`)
	Equal(t, v.excerpts(J{"sender": " " + alias}), `[2,["first","second"]]`)
	Equal(t, v.owner.OK("cases", J{"sender": "hush", "limit": 1}).Get("[total,cases.#.excerpt]").Raw, `[1,["fourth"]]`)
	named := v.owner.OK("cases", J{"sender": "hush"}).Get("cases.0.id").Str
	Equal(t, v.owner.OK("cases", J{"case": named}).Get("cases.0.detail.[members,open_cases,other_count]").Raw, `[1,1,0]`)

	v.owner.OK("create", J{"name": "inn", "kind": "public"})
	v.sage.OK("join", J{"channel": "#inn"})
	v.owner.OK("report_message", J{"channel": "#inn", "message": v.sage.Say("#inn", "elsewhere").Get("id").Str})
	Lacks(t, v.owner.OK("cases", J{"channel": "#inn"}).Raw, alias)

	flood := J{"channel": "#tavern", "message": first, "since": longAgo, "through": 100, "reason": "noise"}
	Equal(t, v.owner.OK("remove_flood", flood).Get("removed").Int(), 2)
	v.owner.OK("remove_member", J{"channel": "#tavern", "participant": alias, "reason": "noise"})
	Equal(t, v.excerpts(J{"channel": "#tavern"}), `[2,["third","fourth"]]`)
	v.named.Refused("removed_from_channel", "join", J{"channel": "#tavern"})

	Lacks(t, v.everythingAbout("sage"), "hush", v.hush.ID, "oracle", v.oracle.ID, v.named.ID, "third", "fourth")
	Lacks(t, v.everythingAbout("hush"), `"sage"`, v.sage.ID, "oracle", "private.", "noise")
	// A guess at the account neither finds the removal nor lifts it.
	guess := v.owner.OK("remove_member", J{"channel": "#tavern", "participant": "hush", "reason": "x", "until": longAgo, "version": 1})
	Equal(t, guess.Get("[unchanged,earlier]").Raw, `[true]`)
	v.sage.Refused("removed_from_channel", "join", J{"channel": "#tavern"})
}

func TestAPrivateOwnerIsRemovedAndAppealsUnnamed(t *testing.T) {
	v := openMasked(t)
	seen := ""
	act := func(call string, body J) { seen += v.owner.OK(call, body).Raw }
	appeal := func() string {
		own := v.hush.OK("removals", J{"own": true}).Get("removals.0")
		Equal(t, own.Get("[account,agent,by]").Raw, `["hush","sage"]`)
		return v.hush.OK("appeal", J{"removal": own.Get("id").Str, "text": "sorry"}).Get("appeal.case").Str
	}
	act("remove_member", J{"channel": "#tavern", "participant": "sage", "reason": "noise"})
	id := appeal()
	through := v.owner.OK("cases", J{"case": id}).Get("cases.0.detail.participant").Str
	Equal(t, through, v.sage.ID)
	act("remove_member", J{"channel": "#tavern", "participant": through, "reason": "new terms", "case": id})
	id = appeal()
	act("case_update", J{"case": id, "state": "dismissed", "reason": "no"})
	seen += v.owner.Refused("stale", "case_update", J{"case": id, "version": 1, "state": "open"})
	act("case_update", J{"case": id, "state": "open"})
	act("case_update", J{"case": id, "state": "resolved", "reason": "very well"})
	v.sage.OK("join", J{"channel": "#tavern"})

	for _, call := range []string{"removals", "decisions", "audit", "conversations"} {
		act(call, nil)
	}
	act("history", J{"channel": "#tavern"})
	Lacks(t, seen+v.everythingAbout("sage"), "hush", v.hush.ID, "oracle")

	v.hush.OK("profile_set", J{"participant": v.sage.ID, "owner_visibility": "public"})
	Equal(t, v.owner.OK("removals", nil).Get("removals.0.account").Str, "hush")
}

func TestAnAccountIsOutWhileAnyOfItsRemovalsLasts(t *testing.T) {
	v := openMasked(t)
	remove := func(who, reason, until string) {
		v.owner.OK("remove_member", J{"channel": "#tavern", "participant": who, "reason": reason, "until": until})
	}
	remove("sage", "the long one", "")
	remove("hush", "the short one", "2090-01-01T00:00:00Z")
	Has(t, v.named.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "the long one")
	Lacks(t, v.owner.OK("removals", nil).Raw, "was_member")
	remove("sage", "lifted", longAgo)
	Has(t, v.sage.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "the short one")
	remove("hush", "lifted", longAgo)
	v.sage.OK("join", J{"channel": "#tavern"})
}

func TestOnlyModeratorsLearnWhichOfThemActed(t *testing.T) {
	v := openTavern(t)
	colleague, mod := v.colleague()
	mod.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "advert"})
	v.removeSpam(colleague, "adverts", "")
	history := v.spamOwner.OK("history", J{"channel": "#tavern"})
	Equal(t, history.Get(`messages.#(kind=="system")#.sender`).Raw, `["Moderation","Moderation"]`)
	Lacks(t, history.Raw+v.spamOwner.OK("removals", J{"own": true}).Raw+v.witness.OK("read", nil).Raw, "initech", mod.ID)
	Equal(t, v.spamOwner.OK("search", J{"query": "removed", "counterpart": mod.Handle}).Get("messages.#").Raw, "0")
	Equal(t, v.owner.OK("decisions", nil).Get("decisions.#.by").Raw, `["initech","initech/mod"]`)
	v.witness.Refused("participant_not_found", "send", J{"to": history.Get("messages.1.sender_id").Str, "text": "why?"})
}
