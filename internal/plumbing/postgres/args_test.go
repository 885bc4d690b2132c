package postgres

import (
	"slices"
	"testing"
)

func TestArgumentsMustBeTheStatementsAlsoWhenItIsKnown(t *testing.T) {
	const sql = `SELECT @b, '@c', @a, @b`
	for range 2 {
		for _, wrong := range []Args{nil, {"a": 1}, {"a": 1, "c": 3}, {"a": 1, "b": 2, "c": 3}} {
			if _, _, err := wrong.RewriteQuery(t.Context(), nil, sql, nil); err == nil {
				t.Errorf("%v is taken", wrong)
			}
		}
		rewritten, values, err := Args{"a": 1, "b": nil}.RewriteQuery(t.Context(), nil, sql, nil)
		if err != nil || rewritten != `SELECT $1, '@c', $2, $1` || !slices.Equal(values, []any{nil, 1}) {
			t.Errorf("it became %q with %v: %v", rewritten, values, err)
		}
	}
}
