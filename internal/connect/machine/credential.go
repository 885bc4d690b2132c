package machine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
)

// SignIn is the one credential that serves the machine.
type SignIn struct {
	// Server is an origin.
	Server              string
	ClientID            string
	TokenURL, RevokeURL string
	Token               *oauth2.Token
}

// SignInFile holds it.
const SignInFile File[SignIn] = "credential.json"

// ErrSignedOut is the refusal of every call once the sign-in has ended.
var ErrSignedOut = api.Errorf(http.StatusUnauthorized, "This machine is not signed in to Meshdeck. Run `meshdeck connect`.")

// SignedIn reports whether the folder holds a sign-in, which may or may not still work.
func (d Dir) SignedIn() bool {
	_, err := os.Stat(SignInFile.Path(d))
	return err == nil
}

// Replace stores a new sign-in, once no other process is refreshing the old one.
func (d Dir) Replace(signIn SignIn) error {
	unlock, err := d.lockSignIn()
	if err != nil {
		return err
	}
	defer unlock()
	return SignInFile.Write(d, signIn)
}

func (d Dir) lockSignIn() (unlock func(), err error) {
	lock := flock.New(d.Path("credential.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock the sign-in: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// credential implements api.Credential for one server. The daemon and a command may use the same file at once.
type credential struct {
	dir    Dir
	server string

	mu    sync.Mutex
	token *oauth2.Token
	// endedToken is a refresh token that the server has refused, and is not asked about again.
	endedToken string
}

func (c *credential) Bearer(ctx context.Context, refused string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !usable(c.token, refused) {
		token, err := c.renew(ctx, refused)
		if err != nil {
			return "", err
		}
		c.token = token
	}
	return c.token.AccessToken, nil
}

func usable(token *oauth2.Token, refused string) bool {
	return token.Valid() && token.AccessToken != refused
}

// renew takes the stored token if another process has renewed it, and otherwise refreshes it.
func (c *credential) renew(ctx context.Context, refused string) (*oauth2.Token, error) {
	unlock, err := c.dir.lockSignIn()
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := SignInFile.Read(c.dir)
	if err != nil {
		return nil, err
	}
	if stored.Server != c.server || stored.Token == nil || stored.Token.RefreshToken == c.endedToken {
		return nil, ErrSignedOut
	}
	if usable(stored.Token, refused) {
		return stored.Token, nil
	}
	token, err := stored.refresh(ctx)
	if errors.Is(err, ErrSignedOut) {
		c.endedToken = stored.Token.RefreshToken
	}
	if err != nil {
		return nil, err
	}
	stored.Token = token
	return token, SignInFile.Write(c.dir, stored)
}

// refresh outlives its caller, so that the new token is not lost with it.
func (s SignIn) refresh(ctx context.Context) (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(WithHTTPClient(context.WithoutCancel(ctx)), 15*time.Second)
	defer cancel()
	config := oauth2.Config{ClientID: s.ClientID, Endpoint: oauth2.Endpoint{TokenURL: s.TokenURL, AuthStyle: oauth2.AuthStyleInParams}}
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: s.Token.RefreshToken}).Token()
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if refused && (refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "invalid_client") {
		return nil, ErrSignedOut
	}
	if err != nil {
		return nil, api.Spec{Dialect: identity.Dialect}.Unanswered(err)
	}
	return token, nil
}
