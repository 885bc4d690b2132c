package messaging_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
