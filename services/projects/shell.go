package projects

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxShellLine bounds the work of parsing, and how deep a line can nest.
const maxShellLine = 8 << 10

// These match one command's words, with a space between them.
var (
	testCommand = lazyRegexp(`(?i)^((npx|bunx|uv run|poetry run|bundle exec|python3? -m) )?` +
		`(pytest|unittest|vitest|jest|mocha|rspec|phpunit|ctest|tox|` +
		`(go|cargo|make|mix|dotnet|mvn|\S*gradlew?|deno|playwright|(npm|pnpm|yarn|bun)( run)?) test)\b`)
	// silentCommand prints nothing of its own, or only part of what is piped to it.
	silentCommand = lazyRegexp(`^(true|(head|tail)( -n ?\+?\d+| -\d+)?)$`)
	readCommand   = lazyRegexp(`^(sudo )?(\S*/)?(cat|bat|tac|head|tail|less|more|nl|sed|awk|jq|[ef]?grep|rg|diff|strings|` +
		`xxd|base64|env|printenv|git (diff|show|grep|blame))( |$)`)
	// namesFiles is a command whose arguments are only options and paths.
	namesFiles = lazyRegexp(`^(cd|cat|head|tail|less|ls|diff|git (diff|show|status)|go (build|vet))( |$)`)
	// publicPart is as much of any other command as cannot be a file's text or a password.
	publicPart = lazyRegexp(`^((git|go|make|cargo|npm|pnpm|yarn|docker)( run)? [a-z][\w:-]*( |$)|[\w./-]+( |$))`)
)

// shellLine is what is known of a line that an agent ran.
type shellLine struct {
	// shown is the line without its variables' values, its here-documents, or any argument that may be a secret.
	shown string
	// runsTests and readsFiles say that one of its commands does.
	runsTests, readsFiles bool
	// mayPrintMore says that it may print something besides a test's output, as anything that is not recognised may.
	mayPrintMore bool
	// masksExit says that it can succeed though one of its commands failed.
	masksExit bool
	// testCommands are those that a known runner ran, and directory is the last that it changed to.
	testCommands []string
	directory    string

	verification string
}

// readShellLine parses a line. Verification is the ticket's command, which counts as a test.
func readShellLine(text, verification string) shellLine {
	line := shellLine{verification: verification, runsTests: hasCommand(text, verification)}
	statements, ok := parseShell(text)
	if !ok {
		line.shown, line.mayPrintMore, line.masksExit = "A shell command", true, true
		return line
	}
	line.shown = line.readStatements(statements)
	return line
}

func parseShell(text string) (statements []*syntax.Stmt, ok bool) {
	if len(text) > maxShellLine {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, false
	}
	return file.Stmts, true
}

var (
	commandStart = lazyRegexp(`(^|[;&\n])\s*$`)
	commandEnd   = lazyRegexp(`^($|[\s;&|>])`)
)

// hasCommand reports whether a shell line holds this command as one of its own.
func hasCommand(line, command string) bool {
	before, after, found := strings.Cut(line, command)
	return command != "" && found && commandStart().MatchString(before) && commandEnd().MatchString(after)
}

// Each of the read methods notes what its part of the line does, and returns that part as it may be shown.

func (l *shellLine) readStatements(statements []*syntax.Stmt) string {
	if len(statements) > 1 {
		l.masksExit = true
	}
	return strings.Join(convert(statements, l.readStatement), "; ")
}

// outputRedirects send output elsewhere. Any other redirect feeds a command text, which it may print.
var outputRedirects = []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.DplOut, syntax.RdrAll}

func (l *shellLine) readStatement(statement *syntax.Stmt) string {
	if statement.Negated || statement.Background {
		l.masksExit = true
	}
	for _, redirect := range statement.Redirs {
		if _, plain := plainWord(redirect.Word); !plain || !slices.Contains(outputRedirects, redirect.Op) {
			l.mayPrintMore = true
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return l.readCall(command)
	case *syntax.BinaryCmd:
		if command.Op != syntax.AndStmt {
			l.masksExit = true
		}
		return l.readStatement(command.X) + " " + command.Op.String() + " " + l.readStatement(command.Y)
	case *syntax.Subshell:
		return "(" + l.readStatements(command.Stmts) + ")"
	}
	// A loop, a condition or the like is looked into only for what it runs.
	l.mayPrintMore, l.masksExit = true, true
	syntax.Walk(statement, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			l.readCall(call)
		}
		return true
	})
	return hidden
}

func (l *shellLine) readCall(call *syntax.CallExpr) string {
	var variables string
	for _, variable := range call.Assigns {
		if _, plain := plainWord(variable.Value); !plain || variable.Array != nil {
			l.mayPrintMore = true
		}
		variables += variable.Name.Value + "=" + hidden + " "
	}
	var words []string
	for _, argument := range call.Args {
		word, plain := plainWord(argument)
		if !plain {
			l.mayPrintMore = true
		}
		words = append(words, word)
	}
	return strings.TrimSpace(variables + l.readWords(words))
}

func (l *shellLine) readWords(words []string) string {
	command := strings.Join(words, " ")
	// The ticket's own script is trusted as a test runner is.
	isTicketScript := l.runsTests && strings.HasPrefix(command, "./") && hasCommand(l.verification, command)
	switch {
	case testCommand().MatchString(command):
		l.runsTests = true
		l.testCommands = append(l.testCommands, command)
		return command
	case len(words) == 2 && words[0] == "cd":
		l.directory = path.Clean(words[1])
		return command
	case isTicketScript || silentCommand().MatchString(command):
		return command
	}
	l.mayPrintMore = true
	if readCommand().MatchString(command) {
		l.readsFiles = true
	}
	public := publicPart().FindString(command)
	if public == command || namesFiles().MatchString(command) || command == l.verification {
		return command
	}
	return public + hidden
}

// plainWord returns a word that stands for itself: nothing is put in its place, and it cannot be a script of its own.
func plainWord(word *syntax.Word) (text string, plain bool) {
	if word == nil {
		return "", true
	}
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		default:
			return hidden, false
		}
	}
	if strings.ContainsAny(text, " \t\n") {
		return hidden, false
	}
	return text, true
}
