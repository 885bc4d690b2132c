package aitool

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// DecisionTimeout is how long a prompt can be answered from the inbox. After that only its terminal can.
const DecisionTimeout = 12 * time.Hour

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// askPermission waits for the person's answer to a permission prompt. There is none for a call that cannot be shown exactly.
func (in hookInput) askPermission(event Event, name string, ask func(Event) Answer) Answer {
	event.Request = &messaging.ToolCall{Tool: name, Text: in.showArguments(), Folder: in.Folder}
	if err := event.Request.Check(); err != nil {
		return Answer{}
	}
	return ask(event)
}

// showArguments is a shell's command by itself, or else every argument. It is "" if they are not an object.
// Texts are indented under their names, so that none can pass for another argument.
func (in hookInput) showArguments() string {
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(in.Arguments, &arguments); err != nil || arguments == nil {
		return ""
	}
	if in.Tool == "Bash" || in.Tool == "bash" {
		// This is only what the model says of its command, and is not run.
		delete(arguments, "description")
		if len(arguments) == 1 && in.argument("command") != "" {
			return in.argument("command")
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		label, value := name, string(arguments[name])
		if !plainName.MatchString(name) {
			label = strconv.QuoteToASCII(name)
		}
		if strings.HasPrefix(value, `"`) {
			value = "\n" + in.argument(name)
		} else {
			value = " " + value
		}
		lines = append(lines, label+":"+strings.ReplaceAll(value, "\n", "\n  "))
	}
	return cmp.Or(strings.Join(lines, "\n"), "{}")
}

// denialText is what the model is told. A reason is its own person's words.
func (a Answer) denialText() string {
	return strings.TrimSpace("Your person denied this from their Meshdeck inbox. " + a.Reason)
}
