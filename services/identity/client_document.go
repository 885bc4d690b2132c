package identity

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
)

const (
	maxDocument     = 16 << 10
	cachedDocuments = 256
	// A document is cached for as long as its host says, within these bounds. One sign-in reads it three times.
	minDocumentLife     = time.Minute
	defaultDocumentLife = time.Hour
	maxDocumentLife     = 24 * time.Hour
)

var (
	// documentIDPattern takes only ASCII, so that the consent page shows no look-alike host.
	documentIDPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https://[A-Za-z0-9.:\[\]-]+/[!"$-~]+$`) })
	maxAgePattern     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bmax-age=(\d{1,9})`) })

	errUnreachable  = errors.New("a client's document is out of reach")
	errDocumentsOff = oidc.ErrInvalidClient().WithDescription("this server reads no client ID metadata documents: register instead")
)

// documentHost is the host of a client id that is the address of the client's own metadata, or else "".
func documentHost(clientID string) string {
	if len(clientID) > maxStoredParameter || !documentIDPattern().MatchString(clientID) {
		return ""
	}
	address, err := url.Parse(clientID)
	if err != nil {
		return ""
	}
	segments := strings.Split(address.Path, "/")
	if slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return ""
	}
	return address.Host
}

// documentError is why a client's document cannot be used, in words for the person who is signing in.
type documentError struct{ host, reason string }

func (e documentError) Error() string {
	return "This tool describes itself in a document at " + e.host + ". " + e.reason
}

// clientDocuments reads client ID metadata documents. It keeps them in memory alone, so such a client has no row.
type clientDocuments struct {
	outbound  *outbound.Client
	byAccount *limit.Limiter
	cache     *lru.Cache[string, cachedDocument]
	log       *slog.Logger
}

type cachedDocument struct {
	client  client
	expires time.Time
}

func newClientDocuments(config Config) *clientDocuments {
	cache, _ := lru.New[string, cachedDocument](cachedDocuments) // It fails only for a size below one.
	return &clientDocuments{outbound: config.Outbound, byAccount: limit.New(config.Rates.Registration), cache: cache, log: config.Log}
}

// describe fills in a client from its document, on behalf of an account.
func (d *clientDocuments) describe(ctx context.Context, c client, account string) (client, error) {
	if cached, ok := d.cache.Get(c.id); ok && time.Now().Before(cached.expires) {
		return cached.client, nil
	}
	if err := d.byAccount.Take(account); err != nil {
		return client{}, err
	}
	answer, err := d.fetch(ctx, c)
	if errors.Is(err, errUnreachable) {
		c.name, c.documentUnread = unnamedClient, true
		d.cache.Add(c.id, cachedDocument{client: c, expires: time.Now().Add(minDocumentLife)})
		return c, nil
	}
	if err != nil {
		return client{}, err
	}
	metadata, err := readDocument(answer.Body, c.id)
	if err != nil {
		return client{}, documentError{c.documentHost, "That document is not valid: " + api.AsError(err).Message}
	}
	c.name, c.redirectURIs = cmp.Or(metadata.Name, unnamedClient), metadata.RedirectURIs
	d.cache.Add(c.id, cachedDocument{client: c, expires: time.Now().Add(documentLife(answer.Header))})
	return c, nil
}

func (d *clientDocuments) fetch(ctx context.Context, c client) (outbound.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.id, nil)
	if err != nil {
		return outbound.Response{}, fmt.Errorf("ask for a client's document: %w", err)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "Meshdeck")
	answer, err := d.outbound.Do(req, maxDocument)
	if errors.Is(err, outbound.ErrTooLarge) {
		return outbound.Response{}, documentError{c.documentHost, fmt.Sprintf("That document is larger than %d KiB.", maxDocument>>10)}
	}
	if err != nil {
		// The page gives no cause, which would tell which names exist inside the operator's network.
		d.log.WarnContext(ctx, "cannot fetch a client's document", "error", err)
		return outbound.Response{}, errUnreachable
	}
	if answer.Status != http.StatusOK {
		return outbound.Response{}, documentError{c.documentHost, fmt.Sprintf("That host answered with status %d.", answer.Status)}
	}
	return answer, nil
}

func readDocument(body []byte, clientID string) (registration, error) {
	metadata, err := readClientMetadata(bytes.NewReader(body))
	if err != nil {
		return registration{}, err
	}
	if metadata.ID != clientID {
		return registration{}, api.Invalid("client_id", "Its client_id is not its own address.")
	}
	// Anyone can read a document, so it can hold no secret. A client that promises to sign its requests must not get in without.
	if metadata.Secret != "" || cmp.Or(metadata.AuthMethod, oidc.AuthMethodNone) != oidc.AuthMethodNone {
		return registration{}, api.Invalid("token_endpoint_auth_method", "Its token_endpoint_auth_method must be none, with no secret.")
	}
	return metadata, nil
}

func documentLife(header http.Header) time.Duration {
	control := strings.ToLower(strings.Join(header.Values("Cache-Control"), ","))
	if strings.Contains(control, "no-store") || strings.Contains(control, "no-cache") {
		return minDocumentLife
	}
	maxAge := maxAgePattern().FindStringSubmatch(control)
	if maxAge == nil {
		return defaultDocumentLife
	}
	seconds, _ := strconv.Atoi(maxAge[1]) // The pattern takes only digits that fit.
	return min(max(time.Duration(seconds)*time.Second, minDocumentLife), maxDocumentLife)
}
