package machine

// Settings are what the person has chosen with `meshdeck connect`.
type Settings struct {
	// ApprovalsAt is the server to which they agreed to send permission prompts, if any.
	ApprovalsAt string
}

// SettingsFile holds them.
const SettingsFile File[Settings] = "settings.json"

// SendsApprovals reports whether permission prompts go to the server that the machine is signed in to. In doubt they do not.
func (d Dir) SendsApprovals() bool {
	settings, err := SettingsFile.Read(d)
	if err != nil {
		return false
	}
	signIn, err := SignInFile.Read(d)
	if err != nil {
		return false
	}
	return settings.ApprovalsAt != "" && settings.ApprovalsAt == signIn.Server
}
