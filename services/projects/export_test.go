package projects

import "context"

// Sweep lets a test do the timed work without waiting for it.
func (s *Service) Sweep(ctx context.Context) error { return s.sweep(ctx) }
