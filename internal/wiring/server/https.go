package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/wiring/certificate"
)

// HTTPS is the ports of a server that ends TLS itself, and its certificate.
type HTTPS struct {
	Certificate certificate.Config
	Secure      net.Listener
	// Plain only redirects, and answers the authority. It may be nil.
	Plain net.Listener
}

// Listen opens the ports. The plain one is done without if its address is "off", or it cannot be had.
func (h *HTTPS) Listen(ctx context.Context, secureAddress, plainAddress string, log *slog.Logger) error {
	var err error
	h.Secure, err = ListenFor(ctx, "--https-listen", secureAddress)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is already in use: stop the program that is using it. If that is a proxy, have it pass requests on, "+
			"and give --public-url https://%s --trusted-proxy 127.0.0.1 in place of --domain", secureAddress, h.Certificate.Name)
	}
	if err != nil {
		return err
	}
	if strings.EqualFold(strings.TrimSpace(plainAddress), "off") {
		return nil
	}
	h.Plain, err = ListenFor(ctx, "--http-listen", plainAddress)
	if err != nil {
		log.Warn("going on without plain HTTP: http:// is not redirected, and the certificate authority must reach port 443. "+
			"--http-listen off says that this is meant", "cause", errors.Unwrap(err))
	}
	return nil
}

// Close closes the ports.
func (h *HTTPS) Close() {
	_ = h.Secure.Close()
	if h.Plain != nil {
		_ = h.Plain.Close()
	}
}

// serveHTTPS does not wait for a certificate, since the authority checks the name at these ports.
func (s *Server) serveHTTPS(running context.Context, site guard.Site, handler http.Handler, config Config) error {
	https := config.HTTPS
	if https == nil {
		return nil
	}
	keeper, err := certificate.New(https.Certificate, https.Secure, https.Plain, config.Log)
	if err != nil {
		return err
	}
	s.certificate = keeper
	s.goroutines.Go(func() {
		<-running.Done()
		keeper.Close()
	})
	s.metrics.WatchCertificate(func() time.Time { return keeper.Status().Expires })
	s.serve(tls.NewListener(https.Secure, keeper.TLSConfig()), handler, config.Log)
	if https.Plain != nil {
		s.serve(https.Plain, keeper.AnswerChallenges(site.RedirectToHTTPS()), config.Log)
	}
	return nil
}

// awaitCertificate may take long. The other ports answer meanwhile, so agents on this machine carry on.
func (s *Server) awaitCertificate(ctx, running context.Context) error {
	if s.certificate == nil {
		return nil
	}
	if err := s.certificate.Obtain(ctx); err != nil {
		return err
	}
	s.goroutines.Go(func() { s.certificate.RenewIfDue(running) })
	return nil
}
