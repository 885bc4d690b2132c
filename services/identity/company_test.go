package identity

import (
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

func TestWhomADomainOrAGroupAdmits(t *testing.T) {
	byDomain, byGroup := Company{Domains: []string{"work.example"}}, Company{Groups: []string{"agents"}, GroupsClaim: "roles"}
	google := Company{Issuer: googleIssuer, Domains: byDomain.Domains}
	for _, c := range []struct {
		company  Company
		said     string
		admitted bool
	}{
		{byDomain, `{"email": "a@WORK.example", "email_verified": "true"}`, true},
		{byDomain, `{"email": "a@work.example", "email_verified": "false"}`, false},
		{byDomain, `{"email": "a@work.example"}`, false},
		{byDomain, `{"email": "work.example", "email_verified": true}`, false},
		{byDomain, `{"email": "a@sub.work.example", "email_verified": true}`, false},
		{byDomain, `{"email": "a@wor\u212a.example", "email_verified": true}`, false},
		{byDomain, `{"email": "\"a@work.example\"@other.example", "email_verified": true}`, false},
		{google, `{"email": "a@work.example", "email_verified": true}`, false},
		{google, `{"email": "a@work.example", "email_verified": true, "hd": "work.example"}`, true},
		{byGroup, `{"roles": "agents"}`, true},
		{byGroup, `{"roles": ["Agents"], "groups": ["agents"]}`, false},
		{byGroup, `{"roles": {"agents": true}}`, false},
	} {
		t.Run(c.said, func(t *testing.T) {
			var person claims
			if err := json.Unmarshal([]byte(c.said), &person); err != nil {
				t.Fatal(err)
			}
			err := c.company.checkAllowed(person)
			if refused := err != nil; refused == c.admitted {
				t.Errorf("got %v, want admitted = %t", err, c.admitted)
			}
		})
	}
}
