package ui

import (
	"regexp"

	"github.com/meshdeck/meshdeck/api"
)

var backticked = regexp.MustCompile("`([^`]+)`")

// ForPeople returns a refusal in quotation marks where a service, writing for programs, used backticks.
func ForPeople(refusal *api.Error) *api.Error {
	worded := *refusal
	worded.Message, worded.Faults = quote(refusal.Message), map[string]string{}
	for field, fault := range refusal.Faults {
		worded.Faults[field] = quote(fault)
	}
	return &worded
}

func quote(text string) string { return backticked.ReplaceAllString(text, "“$1”") }
