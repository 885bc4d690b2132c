package projects

import "github.com/meshdeck/meshdeck/api"

// Calls on one entry of the ledger.
var (
	GetEntry   = ours[Ref, Entry]("GET /ledger/entry", "Reads one entry of the ledger.")
	EraseEntry = ours[Ref, api.Effect]("POST /ledger/erase",
		"Erases an entry's text, file and rationale for good. The entry stays, and says which lead erased it.")
)
