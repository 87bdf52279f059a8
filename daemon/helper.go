package daemon

import "github.com/luc-harness/luc/adapters/provider/bedrock"

// RunHelper never returns if the daemon started this process to fetch a client's AWS
// credentials. A binary that hosts the daemon calls it at the start of main.
func RunHelper() { bedrock.RunHelper() }
