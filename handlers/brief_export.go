package handlers

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views/ui"
)

// BriefExport is the saved brief as Markdown.
func BriefExport(ctx context.Context, r *Request) (File, error) {
	current, err := projects.GetContext.Do(ctx, r.projectClient(), projects.ContextRequest{})
	if err != nil {
		return File{}, err
	}
	text := "# " + current.Project.Name + "\n"
	for _, name := range projects.BriefFields {
		text += "\n## " + ui.Capitalise(name) + "\n\n" + strings.TrimRight(briefText(current.Brief, name), "\n") + "\n"
	}
	write := func(w io.Writer) error {
		if _, err := io.WriteString(w, text); err != nil {
			return fmt.Errorf("write the brief: %w", err)
		}
		return nil
	}
	return File{Name: fmt.Sprintf("%s-brief-v%d.md", current.Project.Key, current.BriefVersion), Write: write}, nil
}
