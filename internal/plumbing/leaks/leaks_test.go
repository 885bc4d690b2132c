package leaks

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed    = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

// noise is the same on every run, so the samples are made up here and no scanner stops at this file.
func noise(alphabet string, length int) string {
	random, out := rand.New(rand.NewPCG(uint64(length), 1)), make([]byte, length)
	for i := range out {
		out[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(out)
}

func wrapped(text string, width int) (lines string) {
	for ; len(text) > width; text = text[width:] {
		lines += text[:width] + "\n"
	}
	return lines + text
}

var samples = []struct{ rule, text string }{
	{"github-pat", "ghp_" + noise(mixed, 36)},
	{"aws-access-token", "AKIA" + noise(capitals, 16)},
	{"anthropic-api-key", "sk-ant-api03-" + noise(mixed, 93) + "AA"},
	{"openai-api-key", "sk-proj-" + noise(mixed, 74) + "T3BlbkFJ" + noise(mixed, 74)},
	{"stripe-access-token", "sk_live_" + noise(mixed, 24)},
	{"slack-bot-token", "xoxb-" + noise("0123456789", 12) + "-" + noise("0123456789", 13) + "-" + noise(mixed, 24)},
	{"gcp-api-key", "AIza" + noise(mixed, 35)},
	{"npm-access-token", "npm_" + noise(mixed, 36)},
	{"jwt", "eyJ" + noise(mixed, 30) + ".eyJ" + noise(mixed, 900) + "." + noise(mixed, 43)},
	{"private-key", "-----BEGIN RSA PRIVATE" + " KEY-----\n" + wrapped(noise(mixed, 3200), 64) + "\n-----END RSA PRIVATE KEY-----"},
}

func TestACredentialIsFoundAndMaskedWhereverItStands(t *testing.T) {
	words := rapid.SampledFrom([]string{"the", "key", "API", "token is", "они", "ask", "用户", "\n", "İ", strings.Repeat("so ", 200)})
	prose := rapid.Map(rapid.SliceOfN(words, 0, 12), func(parts []string) string { return strings.Join(parts, " ") })
	around := rapid.SampledFrom([][2]string{{" ", " "}, {" `", "` "}, {` "`, `", `}, {" (", "). "}, {" ", ", "}, {" **", "**\n"}})
	rapid.Check(t, func(t *rapid.T) {
		sample, marks := rapid.SampledFrom(samples).Draw(t, "sample"), around.Draw(t, "marks")
		start, end := prose.Draw(t, "start")+marks[0], marks[1]+prose.Draw(t, "end")
		if got := Name(start + sample.text + end); got != sample.rule {
			t.Fatalf("a %s was taken for %q", sample.rule, got)
		}
		if got := Mask(start + sample.text + end); got != start+Masked+end {
			t.Fatalf("a %s was masked as %q", sample.rule, got)
		}
	})
}

func TestWhatIsNoCredentialIsLeftAlone(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(noise(mixed, 48<<10)))
	for _, text := range []string{
		"", "k", "The API key is in the vault.", "commit " + noise("0123456789abcdef", 40), "primary_key = " + noise(mixed, 20),
		"token: ${GITHUB_TOKEN}", "ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "mdk_key_short",
		encoded, wrapped(encoded, 76),
	} {
		if Name(text) != "" || Mask(text) != text {
			t.Errorf("%.60q was taken for a credential: %q", text, Name(text))
		}
	}
}

func TestAValueThatIsOnlyNamedAsASecretIsMaskedButCallsNobody(t *testing.T) {
	text := "db_password = " + noise(mixed, 24)
	if Name(text) != "" || Mask(text) != "db_password = "+Masked {
		t.Errorf("got %q and %q", Name(text), Mask(text))
	}
}

func TestEveryKindOfOurOwnIsFound(t *testing.T) {
	for _, kind := range []secret.Kind{
		secret.AccessToken, secret.RefreshToken, secret.PersonalToken, secret.ListenerKey, secret.ProjectKey,
		secret.ClientSecret, secret.DeviceCode, secret.Code, secret.Link, secret.Browser,
	} {
		token, hash := kind.New()
		found := OwnHashes("_mdk_x" + token + "9")
		if len(found) != 1 || string(found[0]) != string(hash) || Mask("?k="+token+"&") != "?k="+Masked+"&" {
			t.Errorf("%s is not found", kind)
		}
	}
}

func TestEveryRuleCompilesAndIsReachedByItsKeywords(t *testing.T) {
	rules := allRules()
	if len(rules) < 200 {
		t.Errorf("gitleaks gave %d rules", len(rules))
	}
	for i := range rules {
		rules[i].pattern.regexp()
		for j := range rules[i].exceptions {
			rules[i].exceptions[j].pattern.regexp()
		}
		if len(rules[i].keywords) == 0 {
			t.Errorf("%s has no keyword", rules[i].id)
		}
		for _, word := range rules[i].keywords {
			if findWindows("a "+strings.ToUpper(word)+noise(mixed, 20), true)[i] == nil {
				t.Errorf("%s is not tried for %q", rules[i].id, word)
			}
		}
	}
}
