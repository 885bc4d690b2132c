package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const defaultAddress = "127.0.0.1:8080"

// serving is the flags of the commands that run a server.
type serving struct {
	Listen          string   `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address to listen on (${default})."`
	PublicURL       string   `name:"public-url" placeholder:"URL" help:"Where people reach the server, if that is not the address it listens on."`
	TrustedProxy    []string `placeholder:"CIDR" help:"Addresses or networks of the proxies whose X-Forwarded-For is believed."`
	MetricsListen   string   `placeholder:"HOST:PORT" help:"A private address for /metrics, /health and /ready. By default there is none."`
	Key             keyFile  `embed:""`
	RateLimits      string   `enum:"on,off" default:"on" help:"Turn rate limits off for a load test."`
	NameCheckURL    string   `name:"name-check-url" placeholder:"URL" help:"An endpoint that approves each public channel's name and description."`
	WaitsPerAddress int      `default:"1000" help:"How many wake URLs and listening sockets one network address may hold open."`
	Company         company  `embed:"" prefix:"oidc-" group:"Company sign-in"`
	InviteNewcomers bool     `help:"Let a project's invitation link also make an account. Anyone with an account can lead a project, and so invite."`
	Parts           parts    `embed:""`
	Reload          bool     `hidden:"" help:"Reload open pages once this server is up, for make dev."`
}

// run serves until ctx ends. Started is called once requests are being answered.
func (f serving) run(ctx context.Context, where *storage, started func(*server.Server, *server.Database) error) error {
	config, err := f.config(where)
	if err != nil {
		return err
	}
	listener, err := server.Listen(ctx, f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if f.MetricsListen != "" {
		if config.Metrics, err = server.ListenFor(ctx, "--metrics-listen", f.MetricsListen); err != nil {
			return err
		}
		defer config.Metrics.Close()
	}
	return where.withDatabase(ctx, true, func(db *server.Database, databaseFailed <-chan error) error {
		if n, err := db.ServersWithAnotherKey(ctx, config.Key); err != nil {
			return err
		} else if n > 0 {
			slog.Warn("other servers on this database have another secret key, so people will keep being signed out: give every replica the same --secret-key-file", "servers", n)
		}
		s, err := server.Start(ctx, listener, db, config)
		if err != nil {
			return err
		}
		tuneGarbageCollector()
		if err = started(s, db); err == nil {
			select {
			case <-ctx.Done():
			case err = <-s.Failed():
			case err = <-databaseFailed:
			}
		}
		return errors.Join(err, s.Close())
	})
}

func (f serving) config(where *storage) (config server.Config, err error) {
	config = server.Config{PublicURL: f.PublicURL, NameCheckURL: strings.TrimSpace(f.NameCheckURL), InviteNewcomers: f.InviteNewcomers, WaitsPerAddress: f.WaitsPerAddress, Log: slog.Default()}
	if config.Parts, err = f.Parts.config(); err != nil {
		return config, err
	}
	if p := config.Parts; f.PublicURL == "" && p.Runs(server.Dashboard) && !p.Runs(server.Identity) && (p.Runs(server.Messaging) || p.Runs(server.Projects)) {
		return config, errors.New("nobody could sign in: add identity to --only, or give the --public-url at which a proxy joins this process to one that runs it")
	}
	if config.TrustedProxies, err = networks(f.TrustedProxy); err != nil {
		return config, err
	}
	if u, err := url.Parse(config.NameCheckURL); config.NameCheckURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return config, errors.New("--name-check-url must start with https:// or http://, and a host")
	}
	if f.WaitsPerAddress < 1 {
		return config, errors.New("--waits-per-address must be 1 or more")
	}
	if f.RateLimits == "on" {
		config.Rates = limit.Defaults
	}
	if f.Reload {
		config.ReloadBefore = time.Now()
	}
	if f.PublicURL != "" {
		// Refused here, a mistyped URL does not first cost a database's start.
		if _, err := guard.NewSite(f.PublicURL, nil); err != nil {
			return config, err
		}
	}
	if config.Company, err = f.Company.config(); err != nil {
		return config, err
	}
	config.Key, err = f.Key.load(where)
	return config, err
}

type serveCommand struct {
	Serving serving `embed:""`
}

func (c serveCommand) Run(ctx context.Context, where *storage) error {
	return c.Serving.run(ctx, where, func(s *server.Server, _ *server.Database) error {
		var link string
		parts, err := c.Serving.Parts.config()
		if err == nil && parts.Runs(server.Identity) {
			link, err = s.Accounts.FirstRunLink(ctx)
		}
		if err != nil {
			return err
		}
		if link != "" {
			link = "\nOpen this one-time link to create the first account:\n" + s.Origin + link + "\n"
		}
		fmt.Printf("Meshdeck is running at %s (Ctrl-C stops it).\n%s", s.Origin, link)
		return nil
	})
}
