package connect

import (
	"context"
	"fmt"
	"os"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/connect/checkout"
)

// describeProject says which project the working folder's sessions work in, or why they work in none.
func (c Command) describeProject(ctx context.Context) string {
	all, err := c.fetchProjects(ctx)
	if err != nil {
		return err.Error()
	}
	folder, err := os.Getwd()
	if err != nil {
		return err.Error()
	}
	project, err := checkout.ReadRemotes(ctx, folder).Project(all)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("Sessions in this repository work in the project %q (%s).", project.Name, project.Key)
}

func (c Command) fetchProjects(ctx context.Context) ([]projects.ProjectClaims, error) {
	client, err := c.Dir.Client()
	if err != nil {
		return nil, err
	}
	all, err := projects.AllClaims.Do(ctx, client, api.None{})
	return all.Projects, err
}
