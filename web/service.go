package web

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/web/remote"
)

// Service says where the messaging or the projects service is. With no URL there is none.
type Service struct {
	URL string
	// Elsewhere says that another process runs it.
	Elsewhere bool
	// Client is the one that its operator has configured for this dashboard, if any.
	Client store.Client
}

// service is a Service with what has been learnt of it.
type service struct {
	Service
	name string
	// resource is its address as OAuth knows it (RFC 8707).
	resource string
	// remote is nil for a service in this process.
	remote *remote.Service
}

func newService(stopping context.Context, config Config, at Service, audience auth.Audience) *service {
	s := &service{Service: at, name: string(audience), resource: at.URL + auth.Resources[audience][1]}
	if at.Elsewhere {
		s.remote = remote.New(stopping, remote.Config{
			Name: s.name, URL: at.URL, Transport: config.Outside, Every: config.PollEvery, Timeout: config.Timeout, Store: config.Store,
		})
	}
	return s
}

// services lists those that there are.
func (s *Server) services() []*service {
	return slices.DeleteFunc([]*service{s.messaging, s.projects}, func(one *service) bool { return one.URL == "" })
}
