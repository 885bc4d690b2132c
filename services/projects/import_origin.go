package projects

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
)

// origin is what a row is known by: see the table ticket_origins.
type origin struct {
	FirstID     string `json:"first_id,omitempty"`
	Key         int64  `json:"key"`
	Link        int64  `json:"link"`
	Ref         int64  `json:"ref"`
	Title       int64  `json:"title"`
	Description int64  `json:"description"`
	Cells       int64  `json:"cells"`
}

// asRead leaves out the columns that make no difference to which ticket a row is.
func (o origin) asRead() origin {
	o.Cells = 0
	return o
}

// hashCells is the same whatever the columns' order, and whatever they are taken as.
func hashCells(headings []string, row sheet.Row) (sum int64) {
	for _, cell := range row.Cells {
		sum += hashWords(headings[cell.Column] + " = " + cell.Text)
	}
	return sum
}

// hashWords is the same in any letter case and spacing, and zero for no words.
func hashWords(text string) int64 {
	words := strings.Join(fold.Words(text), " ")
	if words == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(words))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// bareKey reads 7, #7, 007 and 7.0 alike, since a spreadsheet may save one as another.
func bareKey(key string) string {
	key = strings.TrimPrefix(fold.Text(key), "#")
	if digits := strings.TrimSuffix(key, ".0"); isDigits(digits) {
		return cmp.Or(strings.TrimLeft(digits, "0"), "0")
	}
	return key
}

func hashKey(key string) int64 { return hashWords(bareKey(key)) }

// hashLink takes a link as far as the row's key, after which a title may follow. One without the key could be to anything, and is zero.
func hashLink(link, key string) int64 {
	place, _, found := strings.Cut(fold.Text(link)+"/", "/"+bareKey(key)+"/")
	if key == "" || !found {
		return 0
	}
	return hashWords(place)
}

// earlierTicket is one of the project's that a row may be.
type earlierTicket struct {
	origin
	Number, Source int
	Format         string
}

// findEarlier loads the imported tickets that share an id, a key, a title or all cells with some rows, or that the rows wait for.
func (c *projectCall) findEarlier(ctx context.Context, rows []*importRow) ([]earlierTicket, error) {
	var ids []string
	var keys, titles, cells []int64
	for _, row := range rows {
		if row.origin.FirstID != "" {
			ids = append(ids, row.origin.FirstID)
		}
		keys, titles, cells = append(keys, row.origin.Key), append(titles, row.origin.Title), append(cells, row.origin.Cells)
		for _, awaited := range row.waitsFor {
			keys = append(keys, hashKey(awaited.Text))
		}
	}
	return postgres.Rows[earlierTicket](ctx, c.db, "find the tickets that were imported before", `
		SELECT (SELECT number FROM tickets WHERE id = o.ticket_id) AS number, source, format, coalesce(first_id::text, '') AS first_id,
			key, link, ref, title, description, cells
		FROM ticket_origins o
		WHERE project_id = @project AND (
			first_id IN (SELECT unnest(@ids::uuid[])) OR key <> 0 AND key IN (SELECT unnest(@keys::bigint[]))
			OR title IN (SELECT unnest(@titles::bigint[])) OR cells IN (SELECT unnest(@cells::bigint[])))
		ORDER BY 1`,
		postgres.Args{"project": c.project.ID, "ids": ids, "keys": keys, "titles": titles, "cells": cells})
}

// ownTicket is one of the project's that a row names outright.
type ownTicket struct {
	ID, Title string
	Number    int
}

// findOwn loads the tickets that some rows give the id of, or the key that they have in this project.
func (c *projectCall) findOwn(ctx context.Context, rows []*importRow) ([]ownTicket, error) {
	var ids []string
	var numbers []int64
	addNumber := func(key string) {
		if number, isKey := ticketNumber(c.project.Key, key); isKey {
			numbers = append(numbers, number)
		}
	}
	for _, row := range rows {
		if row.origin.FirstID != "" {
			ids = append(ids, row.origin.FirstID)
		} else {
			addNumber(row.key)
		}
		for _, awaited := range row.waitsFor {
			addNumber(awaited.Text)
		}
	}
	return postgres.Rows[ownTicket](ctx, c.db, "find the tickets that a file names", `
		SELECT t.id, t.title, t.number FROM unnest(@ids::uuid[]) wanted (id),
			LATERAL (SELECT id, title, number, project_id FROM tickets WHERE id = wanted.id OFFSET 0) t
		WHERE t.project_id = @project
		UNION ALL
		SELECT t.* FROM (SELECT DISTINCT unnest(@numbers::integer[])) wanted (number),
			LATERAL (SELECT id, title, number FROM tickets WHERE project_id = @project AND number = wanted.number OFFSET 0) t`,
		postgres.Args{"project": c.project.ID, "ids": ids, "numbers": numbers})
}
