package core

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
)

const (
	nameCheckTimeout = 5 * time.Second
	maxVerdictBytes  = 4 << 10
)

var errNameUnchecked = api.Errorf(http.StatusServiceUnavailable, "The name could not be checked just now. Try again later.")

// publicName is what the operator's name check is asked about.
type publicName struct {
	Description string `json:"description"`
	Name        string `json:"name"`
}

// checkPublicName asks the operator's name check, if there is one. Only a clear approval lets a name stand.
func checkPublicName(ctx context.Context, checkURL, field string, asked publicName) error {
	if checkURL == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, nameCheckTimeout)
	defer cancel()
	body, err := api.Marshal(asked)
	if err != nil {
		return fmt.Errorf("encode a name to check: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, checkURL, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("prepare the name check: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return errNameUnchecked
	}
	defer res.Body.Close()
	var verdict struct {
		Approved *bool  `json:"approved"`
		Detail   string `json:"detail"`
	}
	if err := json.NewDecoder(io.LimitReader(res.Body, maxVerdictBytes)).Decode(&verdict); err != nil {
		return errNameUnchecked
	}
	if res.StatusCode != http.StatusOK || verdict.Approved == nil {
		return errNameUnchecked
	}
	if !*verdict.Approved {
		return wire.ErrNameRefused.New("%s", cmp.Or(verdict.Detail, "Choose another name or description.")).At(field)
	}
	return nil
}
