package api

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// All of Meshdeck uses this library, the module that becomes encoding/json/v2: it decodes a service's answers nearly three times as
// fast as encoding/json. Other packages import its v1, which has encoding/json's functions. encoding/json itself remains in
// exported RawMessage fields, and where a call's arguments are read, since callers are shown the words of its errors.
//
// These options keep encoding/json's spelling and tolerance.
var (
	// HTML escaping would make text up to six times as long.
	writing = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
	reading = json.JoinOptions(
		jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true),
		json.MatchCaseInsensitiveNames(true),
		jsonv1.MatchCaseSensitiveDelimiter(true),
	)
)

// JSONType is the media type of calls and their answers.
const JSONType = "application/json"

// Marshal returns a value's JSON.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, writing) }

// Encode writes a value's JSON.
func Encode(w io.Writer, value any) error { return json.MarshalWrite(w, value, writing) }

func unmarshal(data []byte, into any) error { return json.Unmarshal(data, into, reading) }
