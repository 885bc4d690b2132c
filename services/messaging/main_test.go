package messaging_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
