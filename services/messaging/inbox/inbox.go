// Package inbox lists what needs a person, and lets them mark it as done or snooze it.
// Items come and go with their subjects, in the packages and services that own those.
package inbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	shared "github.com/meshdeck/meshdeck/internal/plumbing/inbox"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// snoozeCheck is how late a snooze may end.
const snoozeCheck = 10 * time.Second

var statements = shared.Statements{
	api.InboxMessage:  messageDetails,
	api.InboxMention:  messageDetails,
	api.InboxWaiting:  waitingDetails,
	api.InboxApproval: approvalDetails,
	api.InboxReport:   caseDetails,
	api.InboxQuestion: questionDetails,
	api.InboxAppeal:   caseDetails,
	api.InboxLoop:     loopDetails,
	api.InboxSecret:   secretDetails,
	api.InboxBudget:   budgetDetails,
	api.InboxSpace:    spaceDetails,
}

// Service answers the inbox's calls.
type Service struct {
	core       *core.Service
	db         *pgxpool.Pool
	describers []shared.Describer
}

// Serve adds the calls to the core's router. Work describes the items that come from projects.
func Serve(base *core.Service, work shared.Describer) *Service {
	s := &Service{core: base, db: base.DB, describers: []shared.Describer{statements.Describer(base.DB), work}}
	rest.Handle(base.Router, wire.InboxList, s.list)
	rest.Handle(base.Router, wire.InboxSet, s.set)
	return s
}

// Run ends snoozes until ctx ends.
func (s *Service) Run(ctx context.Context) {
	postgres.Every(ctx, snoozeCheck, s.core.Log, s.EndSnoozes)
}

// Describe fills in the details of one account's items, with so many characters of each text.
// It leaves out any whose subject has gone since they were read.
func (s *Service) Describe(ctx context.Context, account string, items []api.InboxItem, length int) ([]api.InboxItem, error) {
	request := shared.Request{Account: account, Subjects: map[api.InboxKind][]string{}, Length: length}
	for _, item := range items {
		request.Subjects[item.Kind] = append(request.Subjects[item.Kind], item.Subject)
	}
	type key struct {
		kind    api.InboxKind
		subject string
	}
	found := map[key]api.InboxDetails{}
	for _, describe := range s.describers {
		details, err := describe(ctx, request)
		if err != nil {
			return nil, err
		}
		for kind, rows := range details {
			for _, row := range rows {
				found[key{kind, row.Subject}] = row
			}
		}
	}
	described := make([]api.InboxItem, 0, len(items))
	for _, item := range items {
		if details, ok := found[key{item.Kind, item.Subject}]; ok {
			item.InboxDetails = details
			described = append(described, item)
		}
	}
	return described, nil
}
