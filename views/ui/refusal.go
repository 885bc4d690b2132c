package ui

import (
	"regexp"

	"github.com/meshdeck/meshdeck/api"
)

var backticked = regexp.MustCompile("`([^`]+)`")

// ForPeople returns a refusal in quotation marks where a service, writing for programs, used backticks.
func ForPeople(refusal *api.Error) *api.Error {
	worded := *refusal
	worded.Message = backticked.ReplaceAllString(refusal.Message, "“$1”")
	return &worded
}
