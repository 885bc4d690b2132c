package secret

import "crypto/rand"

// A rotation has three steps, so that no replica meets data under a key that it lacks: WithNext, Promoted and Alone.

// WithNext adds a new key, which opens data but seals none yet.
func (k Key) WithNext() Key { return Key{material: k.material, next: newMaterial()} }

// Promoted seals with the next key, and keeps the current one to open what it sealed.
func (k Key) Promoted() Key { return Key{material: k.next, old: k.material} }

// Alone drops every key but the one that seals.
func (k Key) Alone() Key { return Key{material: k.material} }

// HasNext reports whether a rotation has taken its first step and not its second.
func (k Key) HasNext() bool { return k.next != nil }

// HasOld reports whether a rotation has taken its second step and not its third.
func (k Key) HasOld() bool { return k.old != nil }

func newMaterial() []byte { return []byte(rand.Text() + rand.Text()) }
