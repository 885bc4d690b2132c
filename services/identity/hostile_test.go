package identity_test

import (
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
	_, authorization, _ := strings.Cut(app.AuthorizeURL("/mcp", url.Values{"scope": {"openid"}, "nonce": {"n"}, "prompt": {"login"}, "max_age": {"1"}}), "?")
	client := "&client_id=" + app.ID + "&client_secret=x&resource=" + w.Origin + "/mcp"
	device := gjson.Parse(b.Submit("/oauth/device", "client_id", app.ID).Body)
	for _, form := range [][3]string{
		{"GET", "/oauth/authorize", authorization},
		{"GET", "/consent", authorization},
		{"GET", "/device", "user_code=x"},
		{"GET", "/login", "next=/"},
		{"POST", "/login", "login=!&password=x"},
		{"POST", w.Link(w.Account("globex")), "login=x&password=short"},
		{"POST", "/consent?" + authorization, "decision=deny&project=x&access=x"},
		{"POST", "/oauth/token", "grant_type=authorization_code&code=mdk_code_x&code_verifier=x&redirect_uri=" + AppRedirect + client},
		{"POST", "/oauth/token", "grant_type=refresh_token&refresh_token=mdk_rt_x&scope=x&client_assertion=&client_assertion_type=" + client},
		{"POST", "/oauth/token", "grant_type=urn:ietf:params:oauth:grant-type:device_code&device_code=" + device.Get("device_code").Str + client},
		{"POST", "/oauth/revoke", "token=x&token_type_hint=x" + client},
		{"POST", "/oauth/device", "scope=x" + client},
	} {
		base, err := url.ParseQuery(form[2])
		Check(t, err)
		for name := range base {
			for _, hostile := range [][]string{nil, {"a", "b"}, {"\xff"}, {"\x00"}, {"'\"\\%\r\n://"}, {strings.Repeat("x", 20_000)}} {
				address, values := form[1], maps.Clone(base)
				if values[name] = hostile; form[0] == http.MethodGet {
					address, values = address+"?"+values.Encode(), nil
				}
				answer, err := b.Visit(t.Context(), address, values)
				Check(t, err)
				notText := len(hostile) == 1 && len(hostile[0]) == 1
				if answer.Status >= 500 || notText && (answer.Status != 400 || !strings.Contains(answer.Body, "UTF-8")) {
					t.Errorf("%s %.30s with %s = %.20q: %d %.200s", form[0], form[1], name, hostile, answer.Status, answer.Body)
				}
			}
		}
	}
	for _, name := range []string{"client_name", "redirect_uris", "token_endpoint_auth_method", "grant_types"} {
		for _, raw := range []string{"null", "5", `[null]`, `"\u0000"`, `["https://app.example/\u0000"]`, "\"\xff\"", `"` + strings.Repeat("x", 1<<20) + `"`, strings.Repeat("[", 100_000)} {
			reply := acme.Do("POST /oauth/register", `{"redirect_uris": ["`+AppRedirect+`"], "`+name+`": `+raw+`}`)
			if reply.Status == 0 || reply.Status >= 500 {
				t.Errorf("registering with %s = %.20q: %d %s", name, raw, reply.Status, reply.Raw)
			}
		}
	}
	OldEqual(t, w.Count(`SELECT count(*) FROM identity.grants WHERE NOT is_owner`), 0)
}
