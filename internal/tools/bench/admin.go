package main

import (
	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	accounts "github.com/meshdeck/meshdeck/services/identity"
)

// adminReads comes before the pages, whose addresses need its samples. The owner's is the first account, and so administers.
func (f *fixture) adminReads(s *script) []target {
	admin := f.inBrowser(s, f.account)
	f.ids["account"], f.ids["welcome"] = f.neighbour.account, newInvitation(s, admin).ID
	f.ids["factor"] = f.addAuthenticator(s, f.account).ID
	return []target{
		read(identity.GetServer, admin, api.None{}),
		read(identity.People, admin, identity.PeopleRequest{}),
		read(identity.GetPerson, admin, identity.PersonRequest{ID: f.account}),
		read(identity.WaysIn, admin, api.None{}),
		read(identity.Notices, admin, api.None{}),
	}
}

func newInvitation(s *script, admin api.Client) identity.InvitationRequest {
	do(s, identity.Invite, admin, identity.InviteRequest{})
	return identity.InvitationRequest{ID: first(s, do(s, identity.People, admin, identity.PeopleRequest{}).Invitations).ID}
}

// addAuthenticator gives an account one that is only there to be listed and removed.
func (f *fixture) addAuthenticator(s *script, account string) (added identity.FactorRequest) {
	s.try(func() (err error) {
		added.ID, err = postgres.Value[string](s.ctx, f.db.Identity, "add an authenticator", `
			INSERT INTO authenticators (account_id, id, secret, used_step, used_by) VALUES (@account, gen_random_uuid(), '', 0, '')
			ON CONFLICT (account_id) DO UPDATE SET id = excluded.id RETURNING id`,
			postgres.Args{"account": account})
		return err
	})
	return added
}

func (f *fixture) adminWrites(s *script) []target {
	admin, colleague := f.inBrowser(s, f.account), f.doomedAccount(s)
	suspend := func(suspended bool) identity.PersonSetRequest {
		return identity.PersonSetRequest{ID: colleague.id, Suspended: &suspended}
	}
	reset := identity.ResetRequest{ID: colleague.id}
	withdrawAll := func(s *script) {
		for _, open := range do(s, identity.People, admin, identity.PeopleRequest{}).Invitations {
			do(s, identity.InvitationEnd, admin, identity.InvitationRequest{ID: open.ID})
		}
	}
	// This one has a password, and so may do without an authenticator.
	var careful person
	s.try(func() (err error) {
		careful, err = f.signIn(s.ctx, "careful", accounts.ChoosePassword)
		return err
	})
	return []target{
		write(identity.Invite, admin, after(withdrawAll, identity.InviteRequest{})),
		write(identity.InvitationEnd, admin, func(s *script) identity.InvitationRequest { return newInvitation(s, admin) }),
		write(identity.ResetLink, admin, always(reset)),
		write(identity.ResetCancel, colleague.Client, after(undo(identity.ResetLink, admin, reset), api.None{})),
		write(identity.PersonSet, admin, after(undo(identity.PersonSet, admin, suspend(false)), suspend(true))),
		write(identity.PersonRemove, admin, func(s *script) identity.PersonRemoveRequest {
			leaver := f.doomedAccount(s)
			return identity.PersonRemoveRequest{ID: leaver.id, Handle: leaver.handle}
		}),
		write(identity.FactorRemove, f.inBrowser(s, careful.account), func(s *script) identity.FactorRequest {
			return f.addAuthenticator(s, careful.account)
		}),
	}
}
