package aitool

// Find returns the tool with an ID, or nil.
func Find(id string) Tool {
	for _, tool := range All {
		if tool.ID() == id {
			return tool
		}
	}
	return nil
}

// SharesProcess reports whether one process runs the hooks of all of a tool's terminals, so that only their folders tell them apart.
func SharesProcess(id string) bool { return id == codex{}.ID() }
