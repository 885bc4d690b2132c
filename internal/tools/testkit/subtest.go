package testkit

import "testing"

// For returns the same caller, reporting to a subtest.
func (c Caller) For(t *testing.T) Caller {
	c.T = t
	return c
}

// For returns the same browser, reporting to a subtest.
func (b Browser) For(t *testing.T) Browser {
	b.T = t
	return b
}

// For returns the same server, reporting to a subtest.
func (w *World) For(t *testing.T) *World {
	same := *w
	same.T = t
	return &same
}
