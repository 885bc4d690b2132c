package checkout

import (
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

const howToChoose = "`git config " + projectSetting + " KEY`"

// Project picks the checkout's project from the person's. It never guesses, so that two repositories cannot cross.
func (c Checkout) Project(all []projects.ProjectClaims) (projects.ProjectClaims, error) {
	matches := c.matches(all)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		var ids []string
		for _, project := range matches {
			ids = append(ids, project.ID+" for "+project.Key)
		}
		return noProject("Several projects match this repository. Choose one with %s, with an id as the key: %s.",
			howToChoose, strings.Join(ids, ", "))
	case c.chosenProject != "":
		return noProject("The git setting %s is %.80q, which is none of your projects. Change it with %s.",
			projectSetting, c.chosenProject, howToChoose)
	case !c.inRepository():
		return noProject("This folder is in no git repository, so it has no project.")
	case len(c.remotes) == 0:
		return noProject("This repository has no remote to find its project by. Name the project with %s.", howToChoose)
	}
	return noProject("None of your projects has the repository %s. A lead can enter it in the project's settings, "+
		"or name the project here with %s.", c.repositories()[0], howToChoose)
}

func noProject(format string, args ...any) (projects.ProjectClaims, error) {
	return projects.ProjectClaims{}, api.Errorf(http.StatusNotFound, format, args...)
}

// matches is the projects that the git setting names, or else those of the first remote that has any.
func (c Checkout) matches(all []projects.ProjectClaims) []projects.ProjectClaims {
	if c.chosenProject != "" {
		return slices.DeleteFunc(slices.Clone(all), func(project projects.ProjectClaims) bool {
			return !strings.EqualFold(c.chosenProject, project.Key) && !strings.EqualFold(c.chosenProject, project.ID)
		})
	}
	for _, repository := range c.repositories() {
		matches := slices.DeleteFunc(slices.Clone(all), func(project projects.ProjectClaims) bool {
			return project.Repository == "" || repo.Name(project.Repository) != repository
		})
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}
