package core

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

func TestDailyCountsTakeDaysInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const today = 100
		counts, want := dailyCounts{Messages: make([]int, wire.ActivityDays)}, make([]int, today+1)
		for _, day := range rapid.SliceOf(rapid.IntRange(60, today)).Draw(t, "days") {
			counts.countMessage(day)
			want[day]++
		}
		counts.moveTo(today)
		if !slices.Equal(counts.Messages, want[len(want)-wire.ActivityDays:]) {
			t.Fatalf("got %v of %v", counts.Messages, want)
		}
	})
}
