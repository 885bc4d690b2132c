package aitool

import (
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expand is what the shell makes of a word: its text without quotes, or the files that its pattern matches.
func (s *shellReader) expand(word *syntax.Word) []string {
	var text strings.Builder
	isPattern := false
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value := part.Value
			if i == 0 && strings.HasPrefix(value, "~/") {
				text.WriteString(os.Getenv("HOME"))
				value = value[1:]
			}
			isPattern = isPattern || strings.ContainsAny(value, "*?[")
			text.WriteString(unescape(value, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				literal, isLiteral := inner.(*syntax.Lit)
				if !isLiteral {
					return []string{unknown}
				}
				text.WriteString(unescape(literal.Value, "$`\"\\"))
			}
		default:
			return []string{unknown}
		}
	}
	if isPattern && s.folder != "" {
		if matches, err := filepath.Glob(changeFolder(s.folder, text.String())); err == nil && len(matches) > 0 {
			return matches
		}
	}
	return []string{text.String()}
}

// unescape drops the backslash before any of the special characters, or with none given before every character.
func unescape(text, special string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

func hereDocumentText(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var text strings.Builder
	for _, part := range word.Parts {
		if literal, isLiteral := part.(*syntax.Lit); isLiteral {
			text.WriteString(literal.Value)
		} else {
			text.WriteString(unknown)
		}
	}
	return text.String()
}

// commandLine is a command's arguments, with each option under its name without dashes.
type commandLine struct {
	options  map[string]string
	operands []string
}

// parseOptions reads arguments in GNU's way. The letters in takeValues are the short options that have a value.
func parseOptions(arguments []string, takeValues string) commandLine {
	command := commandLine{options: map[string]string{}}
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		switch {
		case word == "--":
			command.operands = append(command.operands, arguments[i+1:]...)
			return command
		case strings.HasPrefix(word, "--"):
			name, value, _ := strings.Cut(word[2:], "=")
			command.options[name] = value
		case len(word) > 1 && word[0] == '-':
			if last := command.readLetters(word[1:], takeValues); last != "" && i+1 < len(arguments) {
				i++
				command.options[last] = arguments[i]
			}
		default:
			command.operands = append(command.operands, word)
		}
	}
	return command
}

// readLetters reads a run of short options, and returns the last if the next word is its value.
func (c commandLine) readLetters(letters, takeValues string) string {
	for i := range len(letters) {
		letter, rest := letters[i:i+1], letters[i+1:]
		c.options[letter] = rest
		switch {
		case strings.HasPrefix(rest, "."):
			// This is a backup's suffix, as in sed -i.safe.
			return ""
		case strings.Contains(takeValues, letter) && rest == "":
			return letter
		case strings.Contains(takeValues, letter):
			return ""
		}
	}
	return ""
}

// option finds one by any of its names.
func (c commandLine) option(names ...string) (value string, given bool) {
	for _, name := range names {
		if value, given := c.options[name]; given {
			return value, true
		}
	}
	return "", false
}
