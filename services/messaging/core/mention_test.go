package core

import (
	"maps"
	"testing"
)

func TestAHandleIsNamedOnlyAsAWholeWord(t *testing.T) {
	bare, withAt, none := map[string]bool{"acme": false}, map[string]bool{"acme": true}, map[string]bool{}
	for text, want := range map[string]map[string]bool{
		"acme":                     bare,
		"Ask ACME.":                bare,
		"(acme), is it acme's?":    bare,
		"请acme看":                   bare,
		"@acme":                    withAt,
		"acme, and again @Acme...": withAt,
		"**@acme**: acme":          withAt,
		"wait...@acme":             withAt,
		"@acme/bot":                none,
		"acme/#all":                none,
		"globex/acme":              none,
		"acme-corp and acme_2":     none,
		"see acme.com or www.acme": none,
		"bob@acme and acme@host":   none,
		"":                         none,
	} {
		t.Run(text, func(t *testing.T) {
			if got := namesIn(text, func(word string) bool { return word == "acme" }); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
