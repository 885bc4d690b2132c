package testkit

import "github.com/meshdeck/meshdeck/services/identity"

// Machine returns a caller that holds the token of one more machine of the owner's, as `meshdeck connect` gets it.
// It skips the real sign-in, which is slow, and whose new password would end the account's other apps.
func (w *World) Machine(owner Caller) Caller {
	w.T.Helper()
	token, err := w.Accounts.MachineToken(w.T.Context(), identity.Account{ID: owner.ID, Login: owner.Handle}, "Sample Machine")
	Check(w.T, err)
	return owner.With(token)
}
