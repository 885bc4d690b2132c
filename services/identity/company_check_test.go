package identity_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/identity"
)

func TestWhatAnHourlyCheckMakesOfEachAnswer(t *testing.T) {
	f := startFirm(t)
	changed := func(more J) employee { return employee{id: merged(member("someone"), more)} }
	refused := func(code, why string) employee { return employee{refusal: J{"error": code, "error_description": why}} }
	cases := []struct {
		said   employee
		lapses bool
	}{
		{changed(nil), false},
		{changed(J{"groups": []string{}}), true},
		{employee{id: J{"email": "someone@work.example", "email_verified": true}}, true},
		{employee{id: J{}, userInfo: member("someone")}, false},
		{changed(J{"email": "someone@home.example"}), true},
		{changed(J{"email_verified": false}), false},
		{changed(J{"email_verified": false, "groups": "alumni"}), true},
		{changed(J{"groups": nil, "hasgroups": true}), false},
		{changed(J{"sub": "another", "groups": "alumni"}), false},
		{refused("invalid_grant", "User disabled"), true},
		{refused("invalid_grant", "Account has been deleted"), true},
		{refused("invalid_grant", "AADSTS50057: The user account is disabled."), true},
		{refused("interaction_required", "AADSTS50105: Not assigned."), true},
		{refused("invalid_grant", "AADSTS50173: The grant was revoked."), true},
		{refused("invalid_grant", "AADSTS70043: The sign-in frequency was reached."), false},
		{refused("invalid_grant", "The refresh token is invalid or expired."), true},
		{refused("invalid_client", "The secret has expired."), false},
		{refused("temporarily_unavailable", ""), false},
	}
	var want []string
	for i, c := range cases {
		name := fmt.Sprintf("case-%02d", i)
		f.hire(name)
		f.says(name, c.said)
		if c.lapses {
			want = append(want, name)
		}
	}
	f.hours(2)
	f.hasLapsed(want...)

	// Those whom the provider left open lapse in the end.
	f.unvouched(7 * oneDay)
	f.hours(2)
	Equal(t, f.Count(`SELECT count(*) FROM identity.accounts WHERE NOT lapsed`), 2)
}

func TestAColleagueOnHolidayStaysAndALeaverWithNoTokenLapsesOnTime(t *testing.T) {
	f := startFirm(t)
	away := f.hire("away")
	f.provider.with(func() { f.provider.offline = "ignored" })
	f.hire("silent")
	Has(t, f.log.String(), "gave no refresh token")
	f.hours(7*24 - 1)
	f.hasLapsed()
	f.provider.with(func() { f.provider.offline = "" })
	f.hours(1)
	f.hasLapsed("silent")
	away.OK("POST /api/identity/grants", nil)
	Equal(t, entries(f.World, "Lapsed the account: the company's provider has not vouched for you lately"), 1)
}

func TestARefreshTokenVouchesForNinetyDaysAfterASignIn(t *testing.T) {
	f := startFirm(t)
	f.hire("absent")
	f.hire("present")
	f.skip(89 * oneDay)
	f.hours(1)
	// As with Google, a later sign-in gives no new token.
	f.provider.with(func() { f.provider.offline = "ignored" })
	f.signIn("present")
	f.unvouched(7 * oneDay)
	f.hours(1)
	f.hasLapsed("absent")
	Has(t, f.log.String(), "has not signed in for 90 days")
}

func TestTokensThatExpireOrAreLostLapseNobodyEarly(t *testing.T) {
	for name, happen := range map[string]func(*firm){
		"the provider loses them all, and one person signs in": func(f *firm) {
			f.provider.with(func() { clear(f.provider.grants) })
			f.signIn("second")
		},
		"each ends at the same age": func(f *firm) {
			f.expires("first")
			f.hours(2)
			f.expires("second")
		},
		"one is spent already, as after a restore": func(f *firm) {
			f.restart(&f.settings)
			f.expires("second")
		},
		"one idles out in an outage": func(f *firm) {
			f.provider.with(func() { f.provider.down = true })
			f.hours(1)
			f.provider.with(func() { f.provider.down = false })
			f.expires("second")
		},
		"the secret key is lost": func(f *firm) {
			f.key = NewKey(f.T)
			f.restart(&f.settings)
		},
		"the server is off for a year": func(f *firm) {
			f.skip(365 * oneDay)
			f.restart(&f.settings)
			f.provider.with(func() { clear(f.provider.grants) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFirm(t)
			f.hire("first")
			f.hours(2)
			f.hire("second")
			f.hours(1)
			happen(f)
			f.hours(8)
			f.hasLapsed()
			f.unvouched(7 * oneDay)
			f.hours(1)
			Equal(t, f.Count(`SELECT count(*) FROM identity.accounts WHERE lapsed`) > 0, true)
		})
	}
}

func TestAProviderThatIsDownPutsOffLapsesForThirtyDays(t *testing.T) {
	f := startFirm(t)
	f.provider.with(func() { f.provider.offline = "ignored" })
	f.hire("silent")
	f.provider.with(func() { f.provider.offline = "" })
	f.hire("first")
	f.hire("second")
	f.provider.with(func() { f.provider.down = true })
	f.unvouched(36 * oneDay)
	f.hours(2)
	f.hasLapsed()
	Has(t, f.log.String(), "did not vouch", "account=first", "503")
	f.unvouched(oneDay)
	f.hours(1)
	f.hasLapsed("first", "second", "silent")

	f.provider.with(func() { f.provider.down = false })
	f.hours(1)
	f.hasLapsed("silent")
	Equal(t, entries(f.World, "Ended the lapse: the company's provider admits you again"), 2)
}

func TestAMissingIDTokenIsNotTakenForAMissingGroup(t *testing.T) {
	f := startFirm(t)
	for _, name := range []string{"unknown", "known", "leaver"} {
		f.hire(name)
	}
	f.says("known", employee{userInfo: member("known")})
	f.says("leaver", employee{userInfo: merged(member("leaver"), J{"groups": "alumni"})})
	f.provider.with(func() { f.provider.thinRefresh = true })
	f.hours(1)
	f.hasLapsed("leaver")
	f.unvouched(7 * oneDay)
	f.hours(2)
	f.hasLapsed("leaver", "unknown")
}

func TestASignInDuringACheckHasTheLastWord(t *testing.T) {
	f := startFirm(t)
	f.hire("back")
	f.leaves("back")
	f.provider.with(func() {
		f.provider.onRefresh = func() {
			f.says("back", employee{id: member("back")})
			f.signIn("back")
			f.leaves("back")
		}
	})
	f.hours(1)
	f.hasLapsed()
	Equal(t, f.tokensKept(), 1)
}

func TestReplicasCheckingAtOnceSpendEachRefreshTokenOnce(t *testing.T) {
	f := startFirm(t)
	const people, rounds = 4, 3
	for i := range people {
		f.hire(fmt.Sprint("person-", i))
	}
	for range rounds {
		f.skip(time.Hour)
		var replicas sync.WaitGroup
		for range 5 {
			watch, err := identity.NewCompanyWatch(f.Accounts, &f.settings, f.key, f.log.logger())
			Check(t, err)
			replicas.Go(func() { Equal(t, watch.Round(t.Context()), nil) })
		}
		replicas.Wait()
	}
	f.provider.with(func() { Equal(t, f.provider.spent, people*rounds) })
	Equal(t, f.tokensKept(), people)
	Equal(t, f.log.String(), "")
}
