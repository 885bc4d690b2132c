//go:build !darwin

package aitool

import (
	"fmt"
	"os"
)

func readCommandLine(process int) ([]byte, error) {
	return os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process))
}
