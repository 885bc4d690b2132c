package api

// StoppedText is what a model is told, by either service and by the plugin, when it is refused because its owner has stopped something.
func StoppedText(what, reason string) string {
	text := "Your owner has stopped " + what + "."
	if reason != "" {
		text += " Their reason: “" + reason + "”."
	}
	return text + " Do not retry or work round this: end your turn now. Only your owner can start it again, in the dashboard."
}
