package messaging

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/meshdeck/meshdeck/api"
)

// An approval is a tool's permission prompt that its person can answer from the inbox.
// Its machine asks, waits, and ends it. Only a browser's sign-in answers.
var (
	AskApproval = oursFor[AskApprovalRequest, Approval]("approval_ask", api.Machine,
		"Puts a session's permission prompt in its person's inbox. It lapses in ten seconds unless approval_wait is called.")
	AwaitApproval = oursFor[AwaitApprovalRequest, Approval]("approval_wait", api.Machine,
		"Waits for the answer to an approval that this sign-in asked for, and keeps it open for ten seconds longer.")
	EndApproval = oursFor[EndApprovalRequest, api.Effect]("approval_end", api.Machine,
		"Says that an approval's prompt is over, answered or not. Any answer from now on is too late.")
	AnswerApproval = oursFor[AnswerApprovalRequest, AnsweredApproval]("approval_answer", api.Browser,
		"Allows a tool call once, or denies it.")
)

// ErrTooLate refuses an answer to an approval that is no longer pending.
var ErrTooLate = api.Code{Name: "too_late", Status: http.StatusConflict}

// Limits on approvals. Those on text count bytes, since none is ever cut.
const (
	MaxApprovalText   = 16 << 10
	MaxApprovalFolder = 4 << 10
	MaxApprovalTool   = 200
	MaxApprovalWait   = 20
)

// ApprovalDecision is a person's answer.
type ApprovalDecision string

// The decisions.
const (
	Allow ApprovalDecision = "allow"
	Deny  ApprovalDecision = "deny"
)

// ToolCall is what a tool wants permission for, as the person is to see it.
type ToolCall struct {
	Tool   string `json:"tool" jsonschema:"Its name, such as Bash."`
	Text   string `json:"text" jsonschema:"The whole command or input, with no character that a reader cannot see."`
	Folder string `json:"folder" jsonschema:"The working folder."`
}

// Check refuses a call that cannot be shown whole and exactly.
func (c ToolCall) Check() error {
	if err := checkShown("tool", c.Tool, MaxApprovalTool, ""); err != nil {
		return err
	}
	if err := checkShown("text", c.Text, MaxApprovalText, "\n\t"); err != nil {
		return err
	}
	return checkShown("folder", c.Folder, MaxApprovalFolder, "")
}

// checkShown takes the characters that show as themselves, and those in spacing.
func checkShown(field, text string, limit int, spacing string) error {
	if strings.TrimSpace(text) == "" || len(text) > limit {
		return api.Invalid(field, "The %s must have 1 to %d bytes.", field, limit)
	}
	for _, r := range text {
		// The replacement character stands for bytes that were lost on the way.
		shows := unicode.IsPrint(r) && r != unicode.ReplacementChar &&
			!unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if !shows && !strings.ContainsRune(spacing, r) {
			return api.Invalid(field, "The %s holds %U, which cannot be shown exactly.", field, r)
		}
	}
	return nil
}

// AskApprovalRequest is one prompt of one session.
type AskApprovalRequest struct {
	Session  string `json:"session" jsonschema:"The id from session_report."`
	ClientID string `json:"client_id" jsonschema:"New for each prompt. A repeat gives the first call's approval."`
	ToolCall
}

// AwaitApprovalRequest names an approval.
type AwaitApprovalRequest struct {
	Approval string `json:"approval"`
	Wait     int    `json:"wait,omitempty" jsonschema:"Seconds to wait for an answer."`
}

// EndApprovalRequest names an approval.
type EndApprovalRequest struct {
	Approval string `json:"approval"`
}

// Approval is how one stands. It is pending while it has no decision and has not ended.
type Approval struct {
	ID       string           `json:"id"`
	Decision ApprovalDecision `json:"decision,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	// Ended says that it was ended, has lapsed or is unknown. It then has no decision.
	Ended bool `json:"ended,omitempty"`
}

// AnswerApprovalRequest is the person's answer.
type AnswerApprovalRequest struct {
	Approval string           `json:"approval" jsonschema:"The subject of its inbox item."`
	Decision ApprovalDecision `json:"decision" jsonschema:"allow or deny."`
	Reason   string           `json:"reason,omitempty" jsonschema:"With deny, what the model is told."`
}

// AnsweredApproval says what was answered.
type AnsweredApproval struct {
	// Session is a handle.
	Session string `json:"session"`
	Tool    string `json:"tool"`
	api.Effect
}

// Limits is for schemas.
func (ToolCall) Limits() api.Limits {
	return api.Limits{
		"tool": {Min: 1, Max: MaxApprovalTool}, "text": {Min: 1, Max: MaxApprovalText}, "folder": {Min: 1, Max: MaxApprovalFolder},
	}
}

// Limits is for schemas.
func (AskApprovalRequest) Limits() api.Limits {
	return api.Limits{"client_id": {Min: 1, Max: MaxClientID}}
}

// Limits is for schemas.
func (AwaitApprovalRequest) Limits() api.Limits { return api.Limits{"wait": {Max: MaxApprovalWait}} }

// Limits is for schemas.
func (Approval) Limits() api.Limits { return api.Limits{"decision": api.OneOf(Allow, Deny)} }

// Limits is for schemas.
func (AnswerApprovalRequest) Limits() api.Limits {
	return api.Limits{"decision": api.OneOf(Allow, Deny), "reason": {Max: MaxReason}}
}
