package api

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// The library is encoding/json/v2, which is about twice as fast as encoding/json. These options keep the older one's spelling and tolerance.
var (
	// HTML escaping would make text up to six times as long.
	writing = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	reading = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))
)

// Marshal returns a value's JSON.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, writing) }

// Encode writes a value's JSON.
func Encode(w io.Writer, value any) error { return json.MarshalWrite(w, value, writing) }

func unmarshal(data []byte, into any) error { return json.Unmarshal(data, into, reading) }
