package handlers

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api"
)

// isOutage reports whether a call failed because its service is down or overloaded, and not because it was refused.
func isOutage(err error) bool {
	return err != nil && api.AsError(err).Status >= http.StatusTooManyRequests
}

// tolerateOutage is for a service that fills only part of a page. It turns an outage into a sentence for that part,
// and passes any other error on.
func tolerateOutage(err error) (string, error) {
	if isOutage(err) {
		return api.AsError(err).Message, nil
	}
	return "", err
}
