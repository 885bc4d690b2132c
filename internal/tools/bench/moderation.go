package main

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// These are of moderation.sql.
const (
	publicChannel = "c_public"
	openCase      = "case_50"
	closedCase    = "case_61"
)

var inPublicChannel = messaging.ChannelRequest{Channel: publicChannel}

// addRemovals has each account remove the other from a channel, and the neighbour appeal.
func (f *fixture) addRemovals(s *script) {
	other := f.neighbour.owner
	square := do(s, messaging.Create, other, messaging.CreateRequest{
		Name:    "square",
		Kind:    messaging.PublicChannel,
		Creator: neighbourBot,
	}).Channel
	do(s, messaging.RemoveMember, other, messaging.RemoveMemberRequest{
		ChannelRequest: messaging.ChannelRequest{Channel: square.ID},
		Participant:    "acme",
		Reason:         "Spam.",
	})
	f.ids["own removal"] = ownRemoval(s, f.owner)
	appeal := f.appeal(s)
	f.ids["removal"] = appeal.Removal
	if created := do(s, messaging.AppealRemoval, other, appeal).Appeal; created != nil {
		f.ids["appeal"] = created.Case
	}
	picks := url.Values{}
	for i := range 10 {
		picks.Add("pick", fmt.Sprintf("case_%d-1", 2*i+2))
	}
	f.ids["moderated channel"], f.ids["seq"] = publicChannel, strconv.Itoa(2*f.size.cases)
	f.ids["case"], f.ids["closed case"], f.ids["ten cases"] = openCase, closedCase, picks.Encode()
}

func ownRemoval(s *script, owner api.Client) string {
	return first(s, do(s, messaging.Removals, owner, messaging.RemovalsRequest{Own: true, State: messaging.RemovalCurrent}).Removals).ID
}

var removeNeighbour = messaging.RemoveMemberRequest{ChannelRequest: inPublicChannel, Participant: neighbourBot, Reason: "Spam."}

// appeal removes the neighbour afresh, since each removal has one appeal.
func (f *fixture) appeal(s *script) messaging.AppealRequest {
	do(s, messaging.RemoveMember, f.owner, removeNeighbour)
	return messaging.AppealRequest{Removal: ownRemoval(s, f.neighbour.owner), Text: "It will not happen again."}
}

func (f *fixture) readmit(s *script) {
	lift := removeNeighbour
	lift.Until = time.Unix(0, 0).Format(time.RFC3339)
	do(s, messaging.RemoveMember, f.owner, lift)
	do(s, messaging.Join, f.neighbour.bot, inPublicChannel)
}

func (f *fixture) reopenCase(s *script) {
	do(s, messaging.CaseUpdate, f.owner, messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: closedCase}, State: messaging.CaseOpen})
}

func (f *fixture) moderationReads(*script) []target {
	return []target{
		read(messaging.Cases, f.owner, messaging.CasesRequest{}),
		read(messaging.Cases, f.owner, messaging.CasesRequest{Case: openCase}).with("one with its detail"),
		read(messaging.GetDossier, f.owner, messaging.DossierRequest{Channel: publicChannel, Message: "m_public_50"}),
		read(messaging.Decisions, f.owner, messaging.DecisionsRequest{}),
		read(messaging.Workload, f.owner, messaging.WorkloadRequest{}),
		read(messaging.Removals, f.owner, messaging.RemovalsRequest{}),
		read(messaging.SavedReasons, f.owner, messaging.ReasonsRequest{}),
	}
}

func (f *fixture) moderationWrites(s *script) []target {
	moderator, reporter := newAgent(s, f.owner, "warden", messaging.Profile{}), newAgent(s, f.owner, "reporter", messaging.Profile{})
	do(s, messaging.Join, moderator, inPublicChannel)
	do(s, messaging.Join, reporter, inPublicChannel)
	do(s, messaging.ChannelSet, f.owner, messaging.ChannelSetRequest{
		ChannelRequest: inPublicChannel,
		Moderators:     api.Set([]string{"acme/warden"}),
	})
	f.readmit(s)
	spam := func(s *script) messaging.Receipt {
		return do(s, messaging.Send, f.neighbour.bot, messaging.SendRequest{
			Channel: publicChannel,
			Text:    "An advert for " + newName(),
		}).Message
	}
	about := func(m messaging.Receipt) messaging.MessageRequest {
		return messaging.MessageRequest{ChannelRequest: inPublicChannel, Message: m.ID}
	}
	remove := func(m messaging.Receipt) messaging.RemoveMessageRequest {
		return messaging.RemoveMessageRequest{MessageRequest: about(m), Reason: "Spam."}
	}
	return slices.Concat(
		writeBoth(messaging.ReportMessage, reporter, func(s *script) messaging.ReportRequest {
			return messaging.ReportRequest{MessageRequest: about(spam(s)), Note: "Spam."}
		}),
		writeBoth(messaging.RemoveMessage, moderator, func(s *script) messaging.RemoveMessageRequest { return remove(spam(s)) }),
		[]target{
			write(messaging.CaseUpdate, f.owner, after(f.reopenCase, messaging.CaseUpdateRequest{
				Seen:  messaging.Seen{Case: closedCase},
				State: messaging.CaseDismissed,
			})),
			write(messaging.RemoveFlood, f.owner, func(s *script) messaging.RemoveFloodRequest {
				from, _, to := spam(s), spam(s), spam(s)
				return messaging.RemoveFloodRequest{
					RemoveMessageRequest: remove(to),
					Since:                from.At.Format(time.RFC3339Nano),
					Through:              to.Seq,
				}
			}).with("of 3 messages"),
		},
		writeBoth(messaging.RemoveMember, moderator, after(f.readmit, removeNeighbour)),
		[]target{write(messaging.AppealRemoval, f.neighbour.owner, f.appeal)},
	)
}
