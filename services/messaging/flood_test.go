package messaging_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// blob is nearly 64 KiB of base64.
func blob(seed byte) string {
	data := make([]byte, 48_000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

// holdIndex takes the search index's lock, as a long batch would.
func holdIndex(w *World) (release func()) {
	tx, err := w.DB.Messaging.Begin(w.T.Context())
	Check(w.T, err)
	release = func() { _ = tx.Rollback(context.Background()) }
	w.T.Cleanup(release)
	Check(w.T, search.Lock(w.T.Context(), tx))
	return release
}

func TestASearchWaitsForNobodyElsesBacklog(t *testing.T) {
	v := openTavern(t)
	release := holdIndex(v.World)
	for i := range 20 {
		v.spam.Say("#tavern", "quokka "+blob(byte(i)))
	}
	said := v.witness.Say("#tavern", "a short quokka").Get("id").Str
	Equal(t, v.owner.OK("search", J{"query": "short quokka"}).Get("messages.#.id").Raw, `["`+said+`"]`)
	release()
	v.CatchUp()
	Equal(t, len(searchAll(v.owner, J{"query": "quokka"})), 21)
}

func TestASearchFindsAllOfItsOwnAccountsLongMessages(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	var ids []string
	for i := range 20 {
		ids = append(ids, bot.Say("acme", "quokka "+blob(byte(i))).Get("id").Str)
	}
	Equal(t, acme.OK("search", J{"query": "quokka"}).Get("messages.#").Int(), 8)
	for i, length := range []int{5, 9, 40, 200} {
		Equal(t, slices.Contains(searchAll(acme, J{"query": blob(byte(i))[30_000:][:length]}), ids[i]), true)
	}
	slices.Reverse(ids)
	Equal(t, searchAll(acme, J{"query": "quokka"}), ids)
	Equal(t, acme.OK("export", nil).Get("channels.#.messages.#").Raw, "[0,20]")
	Equal(t, len(acme.OK("conversations", nil).Raw) < 2000, true)

	// Were a text read where its own signature lacks the word, this would be found.
	w.CatchUp()
	w.SQL(`UPDATE messaging.search_texts SET folded = folded || ' zyzzyva-wombat'`)
	Equal(t, len(searchAll(acme, J{"query": "zyzzyva-wombat"})), 0)
}

func TestAFloodIsHiddenAtOnceAndWipedWithItsChannelUnlocked(t *testing.T) {
	v := openTavern(t)
	for i := range 20 {
		v.spam.Say("#tavern", fmt.Sprint("quokka sells shoddy goods ", i, " ", blob(byte(i))))
	}
	v.CatchUp()
	dossier := v.owner.OK("dossier", J{"channel": "#tavern", "message": v.message, "since": longAgo})
	Equal(t, len(dossier.Raw) < 20<<10 && dossier.Get("recent.#").Int() == 21, true)

	release := holdIndex(v.World)
	body := J{"channel": "#tavern", "message": v.message, "since": longAgo, "through": 99, "reason": "Said quokka sells shoddy goods"}
	removal := Later(func() Reply { return v.owner.Do("remove_flood", body) })
	Eventually(t, "the removal is accepted", func() bool { return v.Count(`SELECT count(*) FROM erasures`) == 1 })
	v.witness.Say("#tavern", "good riddance")
	for _, call := range []string{"history", "search", "export"} {
		Lacks(t, v.owner.OK(call, map[string]J{"history": {"channel": "#tavern"}, "search": {"query": "quokka"}}[call]).Raw, "quokka")
	}
	Lacks(t, v.witness.OK("read", nil).Raw, "quokka")
	release()
	answer := Receive(t, removal)
	Equal(t, answer.Get("removed").Int(), 21)
	Equal(t, answer.Get("reason").Str, "Said [removed]")
	purge(v.World)
	Lacks(t, v.Dump(), "quokka")
	Equal(t, v.Count(`SELECT count(*) FROM search_blocks`) <= 3, true)
}

func TestACasesNotesAreBoundedInBytes(t *testing.T) {
	v := openTavern(t)
	v.report(v.witness, "")
	id := v.owner.OK("cases", nil).Get("cases.0.id").Str
	v.SQL(`INSERT INTO messaging.case_notes (case_id, author_id, note) SELECT $1, $2, $3 FROM generate_series(1, 500)`,
		id, v.witness.ID, strings.Repeat("語", 2000))
	v.owner.OK("case_update", J{"case": id, "note": "the newest"})
	shown := v.owner.OK("cases", J{"case": id}).Raw
	Has(t, shown, "the newest")
	Equal(t, len(shown) < 512<<10, true)
}
