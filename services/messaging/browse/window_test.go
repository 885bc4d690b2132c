package browse

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

func TestPagingEitherWayVisitsEveryMessageOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		total, limit := rapid.Int64Range(0, 500).Draw(t, "total"), rapid.IntRange(1, 200).Draw(t, "limit")
		for want, in := total, (wire.HistoryRequest{Limit: limit}); want > 0; {
			first, last := window(in, total)
			if last != want || last-first >= int64(limit) || first < 1 {
				t.Fatalf("backwards from %d: %d to %d", want, first, last)
			}
			want, in.Before = first-1, &first
		}
		for seen := int64(0); seen < total; {
			first, last := window(wire.HistoryRequest{Limit: limit, After: &seen}, total)
			if first != seen+1 || last-first >= int64(limit) || last > total || last < first {
				t.Fatalf("forwards from %d: %d to %d", seen, first, last)
			}
			seen = last
		}
	})
}

func TestNoWindowReachesPastWhatMayBeRead(t *testing.T) {
	number := rapid.Ptr(rapid.OneOf(rapid.Int64Range(-5, 60), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64})), true)
	rapid.Check(t, func(t *rapid.T) {
		total := rapid.Int64Range(0, 50).Draw(t, "total")
		in := wire.HistoryRequest{Limit: rapid.IntRange(1, 20).Draw(t, "limit"), Around: number.Draw(t, "around")}
		if in.Around == nil {
			in.Before, in.After = number.Draw(t, "before"), number.Draw(t, "after")
		}
		first, last := window(in, total)
		if last > total || last-first >= int64(in.Limit) {
			t.Fatalf("%d to %d", first, last)
		}
		if at := in.Around; at != nil && *at >= 1 && *at <= total && (first > *at || last < *at) {
			t.Fatalf("%d to %d leaves out %d", first, last, *at)
		}
	})
}
