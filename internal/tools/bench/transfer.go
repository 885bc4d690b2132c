package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

const importedRows = 10_000

func (f *fixture) transferTargets(s *script) []target {
	// Tickets go to a project of their own, so that the large one stays as other targets expect it.
	empty := projects.In(f.lead, do(s, projects.Create, f.lead, projects.CreateRequest{Name: "Imports"}).ID)
	large := jiraFile("OLD", importedRows)
	variant := func(t target, name string, samples int) target {
		t.samples, t.whole = samples, true
		return t.with(name)
	}
	fresh := func(rows int) input[projects.ImportRequest] {
		return func(*script) projects.ImportRequest {
			return projects.ImportRequest{Upload: jiraFile(rand.Text()[:8], rows)}
		}
	}
	return []target{
		variant(downloading(projects.ExportTickets, f.lead, api.None{}), "all of the large project", 3),
		variant(downloading(projects.ExportProject, f.lead, api.None{}), "all of the large project", 3),
		variant(write(projects.Import, f.lead, always(projects.ImportRequest{Upload: large, DryRun: true})), "a dry run of 10,000 rows", 3),
		variant(write(projects.Import, empty, fresh(200)), "200 rows", 5),
		variant(write(projects.Import, empty, always(projects.ImportRequest{Upload: large})), "10,000 rows", 1),
		variant(write(projects.Import, empty, always(projects.ImportRequest{Upload: large})), "the same 10,000 again", 3),
	}
}

// downloading times an answer to its end, and does not decode it.
func downloading[In, Out any](call api.Call[In, Out], client api.Client, in In) target {
	return timed(restName(call.Spec), served(call.Spec), always(in), func(ctx context.Context, _ In) error {
		file, err := call.Open(ctx, client, in)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(io.Discard, file)
		return err
	})
}

// jiraFile has rows of about 700 bytes. Every fifth waits for the one before it.
func jiraFile(prefix string, rows int) api.Upload {
	var file bytes.Buffer
	file.WriteString("Summary,Issue key,Issue id,Issue Type,Status,Priority,Assignee,Labels,Labels,Description," +
		"Inward issue link (Blocks)\n")
	description := strings.Repeat("The receipt is sent twice when a payment is retried. ", 11)
	for i := 1; i <= rows; i++ {
		awaited := ""
		if i%5 == 0 {
			awaited = fmt.Sprintf("%s-%d", prefix, i-1)
		}
		fmt.Fprintf(&file, "Fix receipt %d of %s,%s-%d,%d,Bug,To Do,High,acme,mail,area-%d,%s%d,%s\n",
			i, prefix, prefix, i, 10_000+i, i%30, description, i, awaited)
	}
	return api.Upload{File: file.Bytes()}
}
