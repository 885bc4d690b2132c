package api

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
)

// Fields is the text of each field of an object that can be edited, by its name in the call that edits it.
type Fields map[string]string

// Versions holds a version for each of some fields. Each field has its own, so that edits of different fields never clash.
type Versions map[string]string

// Edited is part of the answer to an edit. An edit that sends no field is the way to read the versions.
type Edited struct {
	Effect
	Versions Versions `json:"versions,omitempty" jsonschema:"Each field's version, for the next edit to expect."`
}

// Fingerprint stands for a text, whatever its line ends. It is a field's version.
func Fingerprint(text string) string {
	sum := sha256.Sum256([]byte(UnixLines(text)))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// Replaced names the fields in which an edit from before to after replaces a version other than the expected one.
func (expected Versions) Replaced(before, after Fields) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if before[name] != after[name] && expected[name] != Fingerprint(before[name]) {
			names = append(names, name)
		}
	}
	return names
}

// Check refuses, with conflict, an edit that would replace what its editor has not seen.
// A service calls it in the transaction that writes, with the object's row locked since before was read.
func (expected Versions) Check(conflict Code, before, after Fields) (Edited, error) {
	for name := range expected {
		if _, known := before[name]; !known {
			return Edited{}, Invalid("", "There is no field %.60q to expect a version of.", name)
		}
	}
	if names := expected.Replaced(before, after); len(names) > 0 {
		const message = "Not saved: someone else has changed this since you read it. Look at their version, then save again to replace it."
		return Edited{}, conflict.New(message).At(names[0])
	}
	return Edited{Effect: Effect{Unchanged: maps.Equal(before, after)}, Versions: after.Versions()}, nil
}

// Versions is the version of each field.
func (fields Fields) Versions() Versions {
	versions := Versions{}
	for name, text := range fields {
		versions[name] = Fingerprint(text)
	}
	return versions
}

// Ticked is a yes or a no as a field's text.
func Ticked(on bool) string {
	if on {
		return "true"
	}
	return ""
}
