package projects

// ErrSecretRefused refuses a text that would show one of this server's live credentials to a project's members.
var ErrSecretRefused = gate("SECRET_REFUSED")
