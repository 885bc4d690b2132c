package identity_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestEverySignInFormTakesHostileInput(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Sample Tool")
	b := w.SignIn(acme)
	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	optional := url.Values{"scope": {"openid"}, "nonce": {"n"}, "prompt": {"login"}, "max_age": {"1"}}
	_, authorization, _ := strings.Cut(app.AuthorizeURL("/mcp", optional), "?")
	client := "&client_id=" + app.ID + "&client_secret=x&resource=" + w.Origin + "/mcp"
	const noAssertion = "client_assertion=&client_assertion_type="
	device := gjson.Parse(b.Submit("/oauth/device", "client_id", app.ID).Body)
	for _, form := range []struct{ method, address, values string }{
		{"GET", "/oauth/authorize", authorization},
		{"GET", "/consent", authorization},
		{"GET", "/device", "user_code=x"},
		{"GET", "/login", "next=/"},
		{"POST", "/login", "login=!&password=x"},
		{"POST", w.Link(w.Account("globex")), "login=x&password=short"},
		{"POST", "/consent?" + authorization, "decision=deny&project=x&access=x"},
		{"POST", "/oauth/token", "grant_type=authorization_code&code=mdk_code_x&code_verifier=x&redirect_uri=" + AppRedirect + client},
		{"POST", "/oauth/token", "grant_type=refresh_token&refresh_token=mdk_rt_x&scope=x&" + noAssertion + client},
		{"POST", "/oauth/token", "grant_type=" + deviceGrant + "&device_code=" + device.Get("device_code").Str + client},
		{"POST", "/oauth/revoke", "token=x&token_type_hint=x" + client},
		{"POST", "/oauth/device", "scope=x" + client},
	} {
		t.Run(fmt.Sprintf("%s %.16s", form.method, form.address), func(t *testing.T) {
			base, err := url.ParseQuery(form.values)
			Check(t, err)
			for name := range base {
				for _, hostile := range [][]string{nil, {"a", "b"}, {"\xff"}, {"\x00"}, {"'\"\\%\r\n://"}, {strings.Repeat("x", 20_000)}} {
					address, values := form.address, maps.Clone(base)
					values[name] = hostile
					if form.method == http.MethodGet {
						address, values = address+"?"+values.Encode(), nil
					}
					answer, err := b.Visit(t.Context(), address, values)
					Check(t, err)
					notText := len(hostile) == 1 && len(hostile[0]) == 1
					if answer.Status >= 500 || notText && (answer.Status != 400 || !strings.Contains(answer.Body, "UTF-8")) {
						t.Errorf("with %s = %.20q: %d %.200s", name, hostile, answer.Status, answer.Body)
					}
				}
			}
		})
	}
	for _, name := range []string{"client_name", "redirect_uris", "token_endpoint_auth_method", "grant_types"} {
		t.Run("registration with a bad "+name, func(t *testing.T) {
			acme := acme.For(t)
			for _, raw := range []string{
				"null", "5", `[null]`, `"\u0000"`, `["https://app.example/\u0000"]`, "\"\xff\"",
				`"` + strings.Repeat("x", 1<<20) + `"`, strings.Repeat("[", 100_000),
			} {
				reply := acme.Do("POST /oauth/register", `{"redirect_uris": ["`+AppRedirect+`"], "`+name+`": `+raw+`}`)
				if reply.Status == 0 || reply.Status >= 500 {
					t.Errorf("registering with %s = %.20q: %d %s", name, raw, reply.Status, reply.Raw)
				}
			}
		})
	}
	Equal(t, w.Count(`SELECT count(*) FROM identity.grants WHERE NOT is_owner`), 0)
}
