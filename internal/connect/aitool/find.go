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
