package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/luc-harness/luc/cmd/internal/cli"
)

// server says how to reach Temporal.
type server struct{ queue string }

// serverFlag is a flag of Temporal's own command line, which stands for one of its variables.
type serverFlag struct{ name, variable, usage string }

func serverFlags() []serverFlag {
	return []serverFlag{
		{"address", "TEMPORAL_ADDRESS", "Temporal's `host:port` (default " + client.DefaultHostPort + ")"},
		{"namespace", "TEMPORAL_NAMESPACE", "Temporal's `namespace` (default " + client.DefaultNamespace + ")"},
		{"api-key", "TEMPORAL_API_KEY", "Temporal's API `key`, which turns TLS on; other users can see a flag, so prefer TEMPORAL_API_KEY"},
		{"tls", "TEMPORAL_TLS", "connect with TLS, as any other TLS flag does too"},
		{"tls-ca-path", "TEMPORAL_TLS_SERVER_CA_CERT_PATH", "check the server's certificate against the authority in this `file`"},
		{"tls-cert-path", "TEMPORAL_TLS_CLIENT_CERT_PATH", "the `file` with this client's certificate"},
		{"tls-key-path", "TEMPORAL_TLS_CLIENT_KEY_PATH", "the `file` with that certificate's key"},
		{"tls-server-name", "TEMPORAL_TLS_SERVER_NAME", "the `name` that the server's certificate must have"},
	}
}

func (s *server) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&s.queue, "queue", "luc", "the `name` of Temporal's task queue")
	for _, flag := range serverFlags() {
		if flag.name == "tls" {
			flags.Bool(flag.name, false, flag.usage)
		} else {
			flags.String(flag.name, "", flag.usage)
		}
	}
}

// dial connects as the flags say, else as Temporal's variables or its temporal.toml do.
func (s *server) dial(cmd *cobra.Command, logger *slog.Logger) (client.Client, error) {
	if s.queue == "" {
		return nil, cli.UsageError(cmd, "--queue needs a name")
	}
	variables := overrides{}
	for _, flag := range serverFlags() {
		if given := cmd.Flags().Lookup(flag.name); given.Changed {
			variables[flag.variable] = given.Value.String()
		}
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: variables})
	if err != nil {
		return nil, cli.UsageError(cmd, "%v", err)
	}
	options.Logger = log.NewStructuredLogger(logger)
	temporal, err := client.DialContext(cmd.Context(), options)
	if err != nil {
		return nil, fmt.Errorf("cannot use Temporal at %s; check --address, the TLS flags and the API key: %w",
			cmp.Or(options.HostPort, client.DefaultHostPort), err)
	}
	return temporal, nil
}

// overrides are variables that hide those of the environment.
type overrides map[string]string

// Environ serves only to find the headers for gRPC, which no flag sets.
func (overrides) Environ() []string { return os.Environ() }

func (o overrides) LookupEnv(name string) (string, bool) {
	if value, given := o[name]; given {
		return value, true
	}
	return os.LookupEnv(name)
}
