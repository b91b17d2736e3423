package main

import "runtime/debug"

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

// getVersion returns version, or else the module version in the build info.
func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
