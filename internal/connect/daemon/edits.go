package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/connect/checkout"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

// claimsPatience is how long an edit waits for claims that are being fetched. It leaves a hook time to answer within its own limit.
const claimsPatience = 150 * time.Millisecond

// checkEdits says why a session may not change some files, or "". No path leaves this machine.
func (d *daemon) checkEdits(ctx context.Context, s *session, files []string) string {
	if len(files) == 0 {
		return ""
	}
	waiting, cancel := context.WithTimeout(ctx, claimsPatience)
	defer cancel()
	// With no copy there are no claims, and the edit goes ahead.
	all, _ := d.claims.latest(waiting)
	editor := s.snapshot().ID
	for _, file := range files {
		file = checkout.RealPath(file)
		for root := range checkout.Roots(filepath.Dir(file)) {
			relative := strings.TrimPrefix(file, root+"/")
			if claim, held := claimInWorktree(ctx, all, root, relative, editor); held {
				// If the server has stopped answering, this finds out, and the next attempt goes ahead.
				d.claims.refresh()
				return refusal(relative, claim)
			}
		}
	}
	return ""
}

// claimInWorktree finds another's claim on a file in the worktree's project. Git is asked only if some project has one.
func claimInWorktree(ctx context.Context, all []projects.ProjectClaims, root, file, editor string) (projects.Claim, bool) {
	blocks := func(claim projects.Claim) bool {
		if editor != "" && claim.Session == editor {
			return false
		}
		// What is moved or deleted may be a folder.
		return repo.Covers(claim.File, file) || strings.HasPrefix(fold.Text(claim.File), fold.Text(file)+"/")
	}
	if !anyClaim(all, blocks) {
		return projects.Claim{}, false
	}
	project, err := checkout.ReadRemotes(ctx, root).Project(all)
	if err != nil {
		return projects.Claim{}, false
	}
	i := slices.IndexFunc(project.Claims, blocks)
	if i < 0 {
		return projects.Claim{}, false
	}
	return project.Claims[i], true
}

// refusal holds names and a ticket's key, and no words that another party wrote.
func refusal(file string, claim projects.Claim) string {
	held := fmt.Sprintf("Meshdeck: %s is claimed by %s for %s. Do not change it by other means. ", file, claim.Agent, claim.TicketKey)
	if claim.Session != "" {
		return held + fmt.Sprintf("Ask for it with tzmesh_send to %s, and do other work until it answers.", claim.Agent)
	}
	advice := "Tell"
	// Only a session's name has its person's in front. Whether it is shared is the server's to say.
	if strings.HasPrefix(claim.Agent, claim.Person+"/") {
		advice = fmt.Sprintf("Ask for it with tzmesh_send to %s. If that is refused, tell", claim.Agent)
	}
	return held + fmt.Sprintf("%s your person, who can ask %s or release the claim in the dashboard.", advice, claim.Person)
}
