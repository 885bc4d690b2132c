package aitool

import "golang.org/x/sys/unix"

// readCommandLine has the process's variables after its arguments.
func readCommandLine(process int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", process) }
