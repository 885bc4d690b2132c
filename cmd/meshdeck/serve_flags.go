package main

import (
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const defaultAddress = "127.0.0.1:8080"

// serverFlags is the flags of the commands that run a server.
type serverFlags struct {
	Listen          string       `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address to listen on (${default})."`
	PublicURL       string       `name:"public-url" placeholder:"URL" help:"Where people reach the server, if that is not the address it listens on."`
	HTTPS           httpsFlags   `embed:"" group:"HTTPS"`
	TrustedProxy    []string     `placeholder:"CIDR" help:"Addresses or networks of the proxies whose X-Forwarded-For is believed."`
	MetricsListen   string       `placeholder:"HOST:PORT" help:"A private address for /metrics, /health and /ready. By default there is none."`
	Key             keyFile      `embed:""`
	RateLimits      string       `enum:"on,off" default:"on" help:"Turn rate limits off for a load test."`
	QuotaMiB        uint32       `name:"quota-mib" default:"2048" help:"How many MiB of messages each account may keep. 0 is any number."`
	NameCheckURL    string       `name:"name-check-url" placeholder:"URL" help:"An endpoint that approves each public channel's name and description."`
	WaitsPerAddress int          `default:"1000" help:"How many wake URLs and listening sockets one network address may hold open."`
	ClientDocuments string       `enum:"on,off" default:"on" help:"Let an AI tool sign in by a document on its own site. Turn it off if the server cannot reach the internet."`
	OutboundAllow   []string     `placeholder:"CIDR" help:"Private addresses or networks that a request to an address which a user gave may reach."`
	Company         companyFlags `embed:"" prefix:"oidc-" group:"Company sign-in"`
	InviteNewcomers bool         `help:"Let every project invitation make an account, and not only an administrator's. Anyone with an account can lead a project, and so invite."`
	Parts           partsFlags   `embed:""`
	Reload          bool         `hidden:"" help:"Reload open pages once this server is up, for make dev."`
}

// config refuses a mistyped flag before that has cost a database's start.
func (f serverFlags) config(where *storage) (server.Config, error) {
	parts, err := f.Parts.config()
	if err != nil {
		return server.Config{}, err
	}
	https, publicURL, err := f.HTTPS.config(f.PublicURL, f.Listen, where)
	if err != nil {
		return server.Config{}, err
	}
	runsService := parts.Runs(server.Messaging) || parts.Runs(server.Projects)
	if publicURL == "" && parts.Runs(server.Dashboard) && runsService && !parts.Runs(server.Identity) {
		return server.Config{}, errors.New("nobody could sign in: add identity to --only, " +
			"or give the --public-url at which a proxy joins this process to one that runs it")
	}
	proxies, err := parseNetworks("--trusted-proxy", f.TrustedProxy)
	if err != nil {
		return server.Config{}, err
	}
	allowed, err := parseNetworks("--outbound-allow", f.OutboundAllow)
	if err != nil {
		return server.Config{}, err
	}
	nameCheckURL := strings.TrimSpace(f.NameCheckURL)
	if nameCheckURL != "" && !isWebURL(nameCheckURL) {
		return server.Config{}, errors.New("--name-check-url must start with https:// or http://, and a host")
	}
	if f.WaitsPerAddress < 1 {
		return server.Config{}, errors.New("--waits-per-address must be 1 or more")
	}
	if f.PublicURL != "" {
		if _, err := guard.NewSite(f.PublicURL, nil); err != nil {
			return server.Config{}, err
		}
	}
	company, err := f.Company.config()
	if err != nil {
		return server.Config{}, err
	}
	key, err := f.Key.load(where)
	if err != nil {
		return server.Config{}, err
	}

	config := server.Config{
		PublicURL:         publicURL,
		HTTPS:             https,
		TrustedProxies:    proxies,
		Key:               key,
		Log:               slog.Default(),
		InviteNewcomers:   f.InviteNewcomers,
		NameCheckURL:      nameCheckURL,
		WaitsPerAddress:   f.WaitsPerAddress,
		Quota:             int64(f.QuotaMiB) << 20,
		Parts:             parts,
		Company:           company,
		Outbound:          outbound.Config{Allowed: allowed},
		NoClientDocuments: f.ClientDocuments == "off",
	}
	if f.RateLimits == "on" {
		config.Rates = limit.Defaults
	}
	if where.ownURL() == "" {
		dir, err := where.dirPath()
		if err != nil {
			return server.Config{}, err
		}
		config.Disk = &disk.Disk{Path: localdb.FolderIn(dir)}
	}
	if f.Reload {
		config.ReloadBefore = time.Now()
	}
	return config, nil
}

func isWebURL(typed string) bool {
	parsed, err := url.Parse(typed)
	if err != nil {
		return false
	}
	return parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
