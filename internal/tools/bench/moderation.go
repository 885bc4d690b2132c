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
	tavern     = "c_public"
	openCase   = "case_50"
	closedCase = "case_61"
)

var inTavern = messaging.ChannelRequest{Channel: tavern}

// addRemovals has each account remove the other from a channel, and the neighbour appeal.
func (st *stage) addRemovals(s *script) {
	other := st.neighbour.owner
	square := do(s, messaging.Create, other, messaging.CreateRequest{Name: "square", Kind: messaging.PublicChannel, Creator: neighbourBot}).Channel
	do(s, messaging.RemoveMember, other, messaging.RemoveMemberRequest{ChannelRequest: messaging.ChannelRequest{Channel: square.ID}, Participant: "acme", Reason: "Spam."})
	st.ids["own removal"] = ownRemoval(s, st.owner)
	appeal := st.appeal(s)
	st.ids["removal"] = appeal.Removal
	if made := do(s, messaging.AppealRemoval, other, appeal).Appeal; made != nil {
		st.ids["appeal"] = made.Case
	}
	picks := url.Values{}
	for i := range 10 {
		picks.Add("pick", fmt.Sprintf("case_%d-1", 2*i+2))
	}
	st.ids["moderated channel"], st.ids["seq"] = tavern, strconv.Itoa(2*st.size.cases)
	st.ids["case"], st.ids["closed case"], st.ids["ten cases"] = openCase, closedCase, picks.Encode()
}

func ownRemoval(s *script, owner api.Client) string {
	return first(s, do(s, messaging.Removals, owner, messaging.RemovalsRequest{Own: true, State: messaging.RemovalCurrent}).Removals).ID
}

var removeNeighbour = messaging.RemoveMemberRequest{ChannelRequest: inTavern, Participant: neighbourBot, Reason: "Spam."}

// appeal removes the neighbour afresh, since each removal has one appeal.
func (st *stage) appeal(s *script) messaging.AppealRequest {
	do(s, messaging.RemoveMember, st.owner, removeNeighbour)
	return messaging.AppealRequest{Removal: ownRemoval(s, st.neighbour.owner), Text: "It will not happen again."}
}

func (st *stage) readmit(s *script) {
	lift := removeNeighbour
	lift.Until = time.Unix(0, 0).Format(time.RFC3339)
	do(s, messaging.RemoveMember, st.owner, lift)
	do(s, messaging.Join, st.neighbour.bot, inTavern)
}

func (st *stage) reopenCase(s *script) {
	do(s, messaging.CaseUpdate, st.owner, messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: closedCase}, State: messaging.CaseOpen})
}

func (st *stage) moderationReads(*script) []target {
	return []target{
		read(messaging.Cases, st.owner, messaging.CasesRequest{}),
		read(messaging.Cases, st.owner, messaging.CasesRequest{Case: openCase}).with("one with its detail"),
		read(messaging.GetDossier, st.owner, messaging.DossierRequest{Channel: tavern, Message: "m_public_50"}),
		read(messaging.Decisions, st.owner, messaging.DecisionsRequest{}),
		read(messaging.Workload, st.owner, messaging.WorkloadRequest{}),
		read(messaging.Removals, st.owner, messaging.RemovalsRequest{}),
		read(messaging.SavedReasons, st.owner, messaging.ReasonsRequest{}),
	}
}

func (st *stage) moderationWrites(s *script) []target {
	warden, reporter := newAgent(s, st.owner, "warden", messaging.Profile{}), newAgent(s, st.owner, "reporter", messaging.Profile{})
	do(s, messaging.Join, warden, inTavern)
	do(s, messaging.Join, reporter, inTavern)
	do(s, messaging.ChannelSet, st.owner, messaging.ChannelSetRequest{ChannelRequest: inTavern, Moderators: api.Set([]string{"acme/warden"})})
	st.readmit(s)
	spam := func(s *script) messaging.Receipt {
		return do(s, messaging.Send, st.neighbour.bot, messaging.SendRequest{Channel: tavern, Text: "An advert for " + newName()}).Message
	}
	about := func(m messaging.Receipt) messaging.MessageRequest {
		return messaging.MessageRequest{ChannelRequest: inTavern, Message: m.ID}
	}
	remove := func(m messaging.Receipt) messaging.RemoveMessageRequest {
		return messaging.RemoveMessageRequest{MessageRequest: about(m), Reason: "Spam."}
	}
	return slices.Concat(
		writeBoth(messaging.ReportMessage, reporter, func(s *script) messaging.ReportRequest {
			return messaging.ReportRequest{MessageRequest: about(spam(s)), Note: "Spam."}
		}),
		writeBoth(messaging.RemoveMessage, warden, func(s *script) messaging.RemoveMessageRequest { return remove(spam(s)) }),
		[]target{
			write(messaging.CaseUpdate, st.owner, after(st.reopenCase, messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: closedCase}, State: messaging.CaseDismissed})),
			write(messaging.RemoveFlood, st.owner, func(s *script) messaging.RemoveFloodRequest {
				from, _, to := spam(s), spam(s), spam(s)
				return messaging.RemoveFloodRequest{RemoveMessageRequest: remove(to), Since: from.At.Format(time.RFC3339Nano), Through: to.Seq}
			}).with("of 3 messages"),
		},
		writeBoth(messaging.RemoveMember, warden, after(st.readmit, removeNeighbour)),
		[]target{write(messaging.AppealRemoval, st.neighbour.owner, st.appeal)},
	)
}
