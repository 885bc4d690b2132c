package projects

import (
	"cmp"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

var (
	testTool = lazyRegexp(`(?i)^(run_?)?tests?$`)
	editTool = lazyRegexp(`(?i)edit|write|patch|replace|create|delete`)
	readTool = lazyRegexp(`(?i)read|grep|glob|search|find|list|view|fetch`)
)

// toolResult is the fields that AI tools commonly report, under their several names.
type toolResult struct {
	Tool, Name, ToolName string
	SnakeName            string `json:"tool_name"`
	toolInput
	Input                           toolInput
	SnakeInput                      toolInput `json:"tool_input"`
	Output, Stdout, Result, Content string
	ExitCode                        *int
	SnakeExit                       *int `json:"exit_code"`
	IsError                         bool
	SnakeError                      bool `json:"is_error"`
}

type toolInput struct {
	Command, File, Path string
	FilePath            string `json:"file_path"`
}

func (in toolInput) file() string { return cmp.Or(in.FilePath, in.File, in.Path) }

// toolRun is what a toolResult says, whichever names it used.
type toolRun struct {
	tool, command, file, output string
	// exitCode is nil if none was reported.
	exitCode *int
	failed   bool
}

// readToolResult takes an object, or a string that is only the output.
func readToolResult(raw []byte, root string) toolRun {
	var result toolResult
	if json.Unmarshal(raw, &result.Output) != nil {
		// A field of another shape is skipped, and the rest are still read.
		_ = json.Unmarshal(raw, &result)
	}
	output := cmp.Or(result.Output, result.Stdout, result.Result, result.Content)
	run := toolRun{
		tool:     cmp.Or(result.Tool, result.Name, result.ToolName, result.SnakeName),
		command:  api.UnixLines(cmp.Or(result.Command, result.Input.Command, result.SnakeInput.Command)),
		file:     relativeTo(root, cmp.Or(result.file(), result.Input.file(), result.SnakeInput.file())),
		output:   strings.TrimSpace(withoutColour(api.UnixLines(output))),
		exitCode: cmp.Or(result.ExitCode, result.SnakeExit),
	}
	run.failed = result.IsError || result.SnakeError || (run.exitCode != nil && *run.exitCode != 0)
	if checkFile("", &run.file) != nil {
		run.file = ""
	}
	return run
}

// testResult trusts a failure, then an exit code that nothing can have masked, and only then the output's words.
func (r toolRun) testResult(line shellLine) wire.Result {
	switch {
	case r.failed:
		return wire.Failed
	case r.exitCode != nil && !line.masksExit:
		return wire.Passed
	default:
		return resultOf(r.output)
	}
}

// classify turns a raw tool result into a ledger entry, whose content is empty if it says nothing. Only a test's own output is kept.
func classify(raw []byte, verification, root string) wire.Entry {
	run := readToolResult(raw, root)
	line := readShellLine(run.command, verification)
	heading := cmp.Or(line.shown, strings.TrimSpace(run.tool+" "+run.file))
	entry := wire.Entry{FileRef: run.file}
	switch {
	case line.runsTests || testTool().MatchString(run.tool) || (heading == "" && totals().MatchString(run.output)):
		entry.Type, entry.Result = wire.Tested, run.testResult(line)
	case run.failed:
		entry.Type, heading = wire.Finding, "Failed: "+heading
	case editTool().MatchString(run.tool):
		entry.Type = wire.Changed
	case readTool().MatchString(run.tool) || line.readsFiles:
		entry.Type = wire.Finding
	default:
		entry.Type = wire.Progress
	}
	var keptOutput string
	switch {
	case run.output == "":
	case entry.Type != wire.Tested:
		keptOutput = notKept
	case line.mayPrintMore || heading == "":
		keptOutput = onlyTotals(run.output)
	default:
		keptOutput = run.output
	}
	entry.Content = shorten(strings.TrimSpace(hideValuesInCommand(heading) + "\n" + hideValues(keptOutput)))
	return entry
}

// shorten keeps both ends of a long output, since the command comes first and its result last.
func shorten(text string) string {
	const gap = "\n…\n"
	runes := []rune(text)
	if len(runes) <= wire.MaxText {
		return text
	}
	half := (wire.MaxText - len(gap)) / 2
	return string(runes[:half]) + gap + string(runes[len(runes)-half:])
}
