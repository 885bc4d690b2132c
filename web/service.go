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

func newService(stopping context.Context, config Config, location Service, audience auth.Audience) *service {
	restPath := auth.Resources[audience][1]
	svc := &service{Service: location, name: string(audience), resource: location.URL + restPath}
	if svc.Elsewhere {
		svc.remote = remote.New(stopping, remote.Config{
			Name:      svc.name,
			URL:       svc.URL,
			Transport: config.Outside,
			Every:     config.PollEvery,
			Timeout:   config.Timeout,
			Store:     config.Store,
		})
	}
	return svc
}

// services lists those that there are, messaging first.
func (s *Server) services() []*service {
	return slices.DeleteFunc([]*service{s.messaging, s.projects}, func(svc *service) bool { return svc.URL == "" })
}

// serviceNamed returns nil if there is no such service.
func (s *Server) serviceNamed(name string) *service {
	for _, svc := range s.services() {
		if svc.name == name {
			return svc
		}
	}
	return nil
}

func (s *Server) anyElsewhere() bool { return s.messaging.Elsewhere || s.projects.Elsewhere }

func (s *Server) allElsewhere() bool {
	return !slices.ContainsFunc(s.services(), func(svc *service) bool { return !svc.Elsewhere })
}
