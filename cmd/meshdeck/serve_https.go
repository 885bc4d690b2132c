package main

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/wiring/certificate"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const defaultHTTPSAddress, defaultHTTPAddress = ":443", ":80"

// httpsFlags is the flags of a server that gets its own certificate.
type httpsFlags struct {
	Domain        string `placeholder:"NAME" help:"Serve https://NAME, with a certificate that is got and renewed for you. Using this accepts the certificate authority's terms."`
	HTTPSListen   string `name:"https-listen" default:":443" placeholder:"HOST:PORT" help:"Where port 443 of that name arrives (${default})."`
	HTTPListen    string `name:"http-listen" default:":80" placeholder:"HOST:PORT" help:"Where its port 80 arrives (${default}), or off. It only redirects, and answers the authority."`
	ACMEDirectory string `name:"acme-directory" placeholder:"URL" help:"The certificate authority. By default Let's Encrypt, whose terms are at https://letsencrypt.org/repository/."`
	ACMERoot      string `name:"acme-root" type:"path" placeholder:"FILE" help:"The root certificate, in PEM, of a private authority's directory."`
	ACMEEmail     string `name:"acme-email" placeholder:"ADDRESS" help:"Where the authority may write to you."`
}

// config returns nil without --domain, and in any case the public URL. The ports are not open yet.
func (f httpsFlags) config(publicURL, listen string, where *storage) (*server.HTTPS, string, error) {
	if f.Domain == "" {
		if f != (httpsFlags{HTTPSListen: defaultHTTPSAddress, HTTPListen: defaultHTTPAddress}) {
			return nil, "", errors.New("--https-listen, --http-listen and the --acme- flags do nothing without --domain")
		}
		return nil, publicURL, nil
	}
	kept, err := f.certificate(where)
	if err != nil {
		return nil, "", err
	}
	origin, err := originWithName(kept.Name, publicURL)
	if err != nil {
		return nil, "", err
	}
	// An address that cannot be read is refused when its port is opened.
	host, _, err := net.SplitHostPort(strings.TrimSpace(listen))
	if err == nil && !guard.IsLoopback(host) {
		return nil, "", fmt.Errorf("--listen %s would serve plain HTTP to the network beside --domain: leave it out, or keep it on this "+
			"machine, as in --listen %s. --https-listen moves the port for HTTPS", listen, defaultAddress)
	}
	return &server.HTTPS{Certificate: kept}, origin, nil
}

// originWithName lets --public-url add a port to the domain, and nothing else.
func originWithName(name, publicURL string) (string, error) {
	site, err := guard.NewSite(cmp.Or(publicURL, "https://"+name), nil)
	if err != nil || (&url.URL{Host: site.Host}).Hostname() != name {
		return "", fmt.Errorf("--domain %s makes the public URL https://%[1]s, but --public-url is %q: leave one of them out",
			name, publicURL)
	}
	return site.Origin, nil
}

func (f httpsFlags) certificate(where *storage) (certificate.Config, error) {
	name, err := certificate.ParseName(f.Domain)
	if err != nil {
		return certificate.Config{}, err
	}
	directory := cmp.Or(strings.TrimSpace(f.ACMEDirectory), certificate.LetsEncrypt)
	if !isWebURL(directory) || !strings.HasPrefix(directory, "https://") {
		return certificate.Config{}, errors.New("--acme-directory must start with https://, and a host")
	}
	if directory == certificate.LetsEncrypt && certificate.IsPrivateName(name) {
		return certificate.Config{}, fmt.Errorf("--domain %s is a private name, which Let's Encrypt does not certify: "+
			"give a public one, or your own authority with --acme-directory", name)
	}
	if directory == certificate.LetsEncrypt && strings.HasSuffix(name, ".ts.net") {
		return certificate.Config{}, fmt.Errorf("--domain %s is a name of Tailscale's, which has the certificate: "+
			"run `tailscale serve --bg 8080`, and give --public-url https://%[1]s --trusted-proxy 127.0.0.1 in place of --domain", name)
	}
	email, err := parseEmail(f.ACMEEmail)
	if err != nil {
		return certificate.Config{}, err
	}
	roots, err := readRoots(f.ACMERoot)
	if err != nil {
		return certificate.Config{}, err
	}
	dir, err := where.dirPath()
	if err != nil {
		return certificate.Config{}, err
	}
	return certificate.Config{
		Name: name, Directory: directory, Roots: roots, Email: email, Folder: filepath.Join(dir, "certificates"), Progress: os.Stdout,
	}, nil
}

func parseEmail(typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	address, err := mail.ParseAddress(strings.TrimSpace(typed))
	if err != nil {
		return "", fmt.Errorf("--acme-email %q must be one mail address", typed)
	}
	return address.Address, nil
}

// readRoots returns nil, which stands for the system's, if there is no path.
func readRoots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read --acme-root: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("--acme-root %s holds no certificate in PEM", path)
	}
	return roots, nil
}
