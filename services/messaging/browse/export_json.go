package browse

import (
	"fmt"
	"io"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

// array is a JSON array that is being written.
type array struct {
	w io.Writer
	// separator goes before the next element.
	separator string
}

// writeArray writes some text, and then an array with the elements that fill adds.
func writeArray(w io.Writer, before string, fill func(*array) error) error {
	if err := writeText(w, before+"["); err != nil {
		return err
	}
	if err := fill(&array{w: w}); err != nil {
		return err
	}
	return writeText(w, "]")
}

func (a *array) next() string {
	separator := a.separator
	a.separator = ","
	return separator
}

func (a *array) add(value any) error { return writeJSON(a.w, a.next(), value) }

// addOpen adds an object without its closing brace, so that more members can follow.
func (a *array) addOpen(object any) error {
	data, err := api.Marshal(object)
	if err != nil {
		return fmt.Errorf("encode an export: %w", err)
	}
	return writeText(a.w, a.next()+strings.TrimSuffix(string(data), "}"))
}

func writeJSON(w io.Writer, before string, value any) error {
	data, err := api.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode an export: %w", err)
	}
	return writeText(w, before+string(data))
}

func writeText(w io.Writer, text string) error {
	if _, err := io.WriteString(w, text); err != nil {
		return fmt.Errorf("write an export: %w", err)
	}
	return nil
}
