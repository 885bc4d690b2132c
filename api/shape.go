package api

import (
	"errors"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrOtherShape is the Cause of a failure whose answer was JSON, and a success by its status, but not in the call's shape.
var ErrOtherShape = errors.New("the answer has none of the members that this call's always has")

type members map[string]jsontext.Value

// checkShape refuses JSON that is not this call's answer at all, such as a gateway's {"status": "maintenance"}.
// Any object decodes, and such a one would read as an empty list, or as a write that was done.
func (call Call[In, Out]) checkShape(answer []byte, decoded *Out) error {
	if !reflect.ValueOf(decoded).Elem().IsZero() {
		return nil
	}
	var got, always members
	var target any = &got
	if call.Dialect.Enveloped {
		target = &Envelope[*members]{&got}
	}
	if unmarshal(answer, target) != nil || got == nil {
		return ErrOtherShape
	}
	empty, err := Marshal(decoded)
	if err != nil {
		return err
	}
	if err := unmarshal(empty, &always); err != nil || len(always) == 0 {
		return err
	}
	for name := range always {
		if got[name] != nil {
			return nil
		}
	}
	return ErrOtherShape
}
