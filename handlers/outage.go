package handlers

import "github.com/meshdeck/meshdeck/api"

// tolerateOutage is for a service that fills only part of a page. It turns an outage into a sentence for that part,
// and passes any other error on.
func tolerateOutage(err error) (string, error) {
	if api.IsOutage(err) {
		return api.AsError(err).Message, nil
	}
	return "", err
}
