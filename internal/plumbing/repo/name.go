// Package repo compares what coding agents say of a repository: its address, and the paths that they claim in it.
package repo

import "strings"

// Name is the same for a repository's SSH and HTTPS addresses, such as example.com/acme/shop. It holds no user, password or port.
func Name(address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	_, afterScheme, hasScheme := strings.Cut(address, "://")
	if hasScheme {
		address = afterScheme
	}
	host, folders, _ := strings.Cut(address, "/")
	at := strings.LastIndex(host, "@")
	host = host[at+1:]
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		afterColon := host[colon+1:]
		host = host[:colon]
		// In user@host:1234/shop, which is how scp writes a path, the number is a folder.
		isPort := strings.Trim(afterColon, "0123456789") == "" && (hasScheme || at < 0)
		if !isPort && afterColon != "" {
			folders = afterColon + "/" + folders
		}
	}
	name := strings.TrimRight(host+"/"+folders, "/")
	return strings.TrimSuffix(name, ".git")
}
