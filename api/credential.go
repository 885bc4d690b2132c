package api

// CredentialKind is what one of this server's credentials opens, and so where its owner ends it.
type CredentialKind string

// The kinds, and what the id of each names.
const (
	// AgentKey is a program's key, and SessionKey an AI session's or a guest's: the listener.
	AgentKey   CredentialKind = "agent_key"
	SessionKey CredentialKind = "session_key"
	// SignIn is a personal token, a browser's sign-in or any token of an app's: what the call revoke takes.
	SignIn CredentialKind = "sign_in"
	// ProjectKey is a project agent's key, and PairingCode what becomes one: the agent.
	ProjectKey  CredentialKind = "project_key"
	PairingCode CredentialKind = "pairing_code"
	// Invitation lets someone into a project: the invitation.
	Invitation CredentialKind = "invitation"
	// OneTimeLink signs someone in or sets a password, and AppSecret is a client's secret or a device's code. Neither has an id.
	OneTimeLink CredentialKind = "link"
	AppSecret   CredentialKind = "app_secret"
)
