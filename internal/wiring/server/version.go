package server

import "runtime/debug"

// stamp is set by the linker in an archive's program, to the version in the archive's name.
var stamp string

// Version is the stamp, or the module's version as the build recorded it, or "dev" if there is neither.
func Version() string {
	if stamp != "" {
		return stamp
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "dev"
	}
	return info.Main.Version
}
