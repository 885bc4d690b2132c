package api

import (
	"errors"
	"fmt"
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
	var received members
	if err := unmarshalAnswer(call.Dialect, answer, &received); err != nil {
		return ErrOtherShape
	}
	if received == nil {
		return ErrOtherShape
	}
	expected, err := membersOf(decoded)
	if err != nil {
		return err
	}
	if len(expected) == 0 {
		return nil
	}
	for name := range expected {
		if received[name] != nil {
			return nil
		}
	}
	return ErrOtherShape
}

// membersOf returns the members of a value's JSON. Those of a zero value are the ones that are never left out.
func membersOf(value any) (members, error) {
	data, err := Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode an empty answer: %w", err)
	}
	var all members
	if err := unmarshal(data, &all); err != nil {
		return nil, fmt.Errorf("decode an empty answer: %w", err)
	}
	return all, nil
}
