package remote

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// reportedMessage is a message with the reports of it that reached the account.
type reportedMessage struct {
	caseID  string
	message messaging.Message
	// reports has one for each reporter, oldest first.
	reports []messaging.Remark
}

// caseID is the same for a message at every read, since the service gives no case an id.
func caseID(channel, message string) string {
	return fmt.Sprintf("case_%.10x", sha256.Sum256([]byte(channel+" "+message)))
}

// gatherReports finds the reports that were sent to the account, among its direct messages.
func (x *export) gatherReports() {
	type reportKey struct{ caseID, reporter string }
	counted := map[reportKey]bool{}
	byCase := map[string]*reportedMessage{}
	for _, channel := range x.Channels {
		for _, report := range channel.Messages {
			if !x.isReportToAccount(report) {
				continue
			}
			id := caseID(report.Reported.Channel, report.Reported.Message)
			if byCase[id] == nil {
				byCase[id] = x.addReported(id, report.Reported.Channel, report.Reported.Message)
			}
			// Each of the account's moderators gets a copy.
			key := reportKey{caseID: id, reporter: report.SenderID}
			if byCase[id] == nil || counted[key] {
				continue
			}
			counted[key] = true
			byCase[id].reports = append(byCase[id].reports, messaging.Remark{By: report.Sender, Note: report.Text, At: report.At})
		}
	}
	for _, reported := range x.reported {
		slices.SortStableFunc(reported.reports, func(a, b messaging.Remark) int { return a.At.Compare(b.At) })
	}
}

func (x *export) isReportToAccount(message messaging.Message) bool {
	if message.Kind != messaging.Report || message.Reported == nil {
		return false
	}
	isOwnRecipient := func(side messaging.Party) bool { return side.Own && side.ID != message.SenderID }
	return slices.ContainsFunc(x.sides[message.Channel], isOwnRecipient)
}

// addReported lists a message as reported. It returns nil if the export does not have it.
func (x *export) addReported(caseID, channelID, messageID string) *reportedMessage {
	channel := x.channelByID[channelID]
	if channel == nil {
		return nil
	}
	message := findMessage(channel, messageID)
	if message == nil {
		return nil
	}
	reported := &reportedMessage{caseID: caseID, message: *message}
	x.reported = append(x.reported, reported)
	x.moderated[channel.ID] = true
	return reported
}

// moderatedMarks lists the channels that reports have come from.
func (x *export) moderatedMarks() []string {
	var marks []string
	for id := range x.moderated {
		marks = append(marks, x.channelByID[id].Mark)
	}
	slices.Sort(marks)
	return marks
}
