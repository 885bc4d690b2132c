package api

// What the server and the plugin of `meshdeck connect` agree on, besides the calls that are for a Machine.
const (
	// MachineResource is the path of the OAuth resource for which a machine signs in. Its token is good for both services.
	MachineResource = "/api/machine"
	// SessionHeader names, on a machine's MCP requests, the session that makes the call.
	SessionHeader = "X-Meshdeck-Session"
	// EverydayTool is a key of a tool's _meta. The plugin lists the tools that have it, and offers the rest on request.
	EverydayTool = "meshdeck/everyday"
)
