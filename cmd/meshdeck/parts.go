package main

import "github.com/meshdeck/meshdeck/internal/server"

// parts is the flags that say which parts run here, and where the others are.
type parts struct{}

func (parts) config() (server.Parts, error) { return server.Parts{}, nil }
