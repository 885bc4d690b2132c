package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/cli/browser"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// ensureSignedIn keeps a sign-in to this server that still works. Any other is ended once there is a new one.
func (c Command) ensureSignedIn(ctx context.Context, server server, current machine.SignIn, noBrowser bool) error {
	if current.Server == server.origin {
		_, err := c.fetchProjects(ctx)
		if err == nil {
			return c.createDir()
		}
		if !api.HasStatus(err, http.StatusUnauthorized) {
			return fmt.Errorf("check this machine's sign-in: %w", err)
		}
	}
	signIn, err := c.signIn(ctx, server, noBrowser)
	if err != nil {
		return err
	}
	if err := c.createDir(); err != nil {
		return err
	}
	if current.Token != nil && current.Server != server.origin {
		c.signOut(ctx, current)
	}
	if err := c.Dir.Replace(signIn); err != nil {
		return err
	}
	c.say("Signed in.\n")
	return nil
}

// createDir also closes a folder that has been opened to others.
func (c Command) createDir() error {
	if err := os.MkdirAll(string(c.Dir), machine.Private); err != nil {
		return fmt.Errorf("create the plugins' folder: %w", err)
	}
	if err := os.Chmod(string(c.Dir), machine.Private); err != nil {
		return fmt.Errorf("close the plugins' folder to others: %w", err)
	}
	return nil
}

// signIn uses the device flow, which works alike with a browser here, over SSH, and from a phone.
func (c Command) signIn(ctx context.Context, server server, noBrowser bool) (machine.SignIn, error) {
	clientID, err := register(ctx, server)
	if err != nil {
		return machine.SignIn{}, fmt.Errorf("register with the server: %w", err)
	}
	ctx = machine.WithHTTPClient(ctx)
	config := oauth2.Config{
		ClientID: clientID,
		Endpoint: oauth2.Endpoint{DeviceAuthURL: server.DeviceURL, TokenURL: server.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	device, err := config.DeviceAuth(ctx, oauth2.SetAuthURLParam("resource", server.origin+api.MachineResource))
	if err != nil {
		return machine.SignIn{}, fmt.Errorf("ask for a sign-in code: %w", err)
	}
	page := device.VerificationURIComplete
	c.say("Sign in at this address, %s. Check that it shows the code %s.\n%s", whereToOpen(page), device.UserCode, page)
	if !noBrowser && strings.HasPrefix(page, "http") {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go browser.OpenURL(page) //nolint:errcheck // With no browser, the address has been printed.
	}
	token, err := config.DeviceAccessToken(ctx, device)
	if err != nil {
		return machine.SignIn{}, explainNoToken(err)
	}
	return machine.SignIn{
		Server: server.origin, ClientID: clientID, TokenURL: server.TokenURL, RevokeURL: server.RevokeURL, Token: token,
	}, nil
}

func whereToOpen(page string) string {
	address, err := url.Parse(page)
	if err != nil || guard.IsLoopback(address.Hostname()) {
		return "in a browser on this machine"
	}
	return "here or on another device"
}

func explainNoToken(err error) error {
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused && refusal.ErrorCode == string(oidc.AccessDenied):
		return errors.New("the sign-in was denied, and nothing was changed")
	case errors.Is(err, context.DeadlineExceeded), refused && refusal.ErrorCode == string(oidc.ExpiredToken):
		return errors.New("the code has expired, and nothing was changed: run this again")
	}
	return fmt.Errorf("wait for the sign-in: %w", err)
}

// register creates an OAuth client whose name tells this machine from the person's others.
func register(ctx context.Context, server server) (clientID string, err error) {
	type metadata struct {
		ID         string           `json:"client_id,omitempty"`
		Name       string           `json:"client_name"`
		GrantTypes []oidc.GrantType `json:"grant_types"`
		AuthMethod oidc.AuthMethod  `json:"token_endpoint_auth_method"`
	}
	host, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("find this machine's name: %w", err)
	}
	client := metadata{
		Name:       fmt.Sprintf("AI tools on %.60s", host),
		GrantTypes: []oidc.GrantType{oidc.GrantTypeDeviceCode, oidc.GrantTypeRefreshToken},
		AuthMethod: oidc.AuthMethodNone,
	}
	if err := postJSON(ctx, server.RegisterURL, client, &client); err != nil {
		return "", err
	}
	return client.ID, nil
}

// revoke ends a sign-in at its server.
func revoke(ctx context.Context, signIn machine.SignIn) error {
	form := url.Values{"client_id": {signIn.ClientID}, "token": {signIn.Token.RefreshToken}}
	_, err := send(ctx, http.MethodPost, signIn.RevokeURL, "application/x-www-form-urlencoded", []byte(form.Encode()))
	return err
}
