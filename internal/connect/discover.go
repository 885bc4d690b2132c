package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

const localServer = "http://127.0.0.1:8080"

// server is a Meshdeck, and where it signs machines in.
type server struct {
	origin      string
	RegisterURL string `json:"registration_endpoint"`
	DeviceURL   string `json:"device_authorization_endpoint"`
	TokenURL    string `json:"token_endpoint"`
	RevokeURL   string `json:"revocation_endpoint"`
}

// discover finds the server at the address that was typed, or else at the current one.
func discover(ctx context.Context, typed, current string) (server, error) {
	origin, err := originOf(cmp.Or(strings.TrimSpace(typed), current, localServer))
	if err != nil {
		return server{}, err
	}
	var resource struct {
		Issuers [1]string `json:"authorization_servers"`
	}
	if err := getJSON(ctx, origin+auth.MetadataPrefix+api.MachineResource, &resource); err != nil {
		return server{}, fmt.Errorf("no Meshdeck that takes `meshdeck connect` answers at %s (%w): start one, or give its address",
			origin, err)
	}
	found := server{origin: origin}
	if err := getJSON(ctx, resource.Issuers[0]+"/.well-known/oauth-authorization-server", &found); err != nil {
		return server{}, fmt.Errorf("find where %s signs people in: %w", origin, err)
	}
	for _, endpoint := range []string{found.RegisterURL, found.DeviceURL, found.TokenURL, found.RevokeURL} {
		if _, err := originOf(endpoint); err != nil {
			return server{}, fmt.Errorf("%s gave a sign-in address that cannot be used: %w", origin, err)
		}
	}
	return found, nil
}

// originOf takes an address as people paste it: with no scheme, or with the path of whatever page was open.
func originOf(typed string) (string, error) {
	withScheme := typed
	if !strings.Contains(typed, "://") {
		withScheme = "//" + typed
	}
	address, err := url.Parse(strings.ToLower(withScheme))
	if err != nil || address.Hostname() == "" {
		return "", fmt.Errorf("%q is not a server's address, such as https://meshdeck.example.com", typed)
	}
	scheme := "https"
	if guard.IsLoopback(address.Hostname()) {
		scheme = "http"
	}
	site, err := guard.NewSite(cmp.Or(address.Scheme, scheme)+"://"+address.Host, nil)
	if err != nil {
		return "", fmt.Errorf("%q must start with https:// unless it is on this machine, or the sign-in would travel in the clear", typed)
	}
	return site.Origin, nil
}
