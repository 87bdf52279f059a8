package bedrock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go/logging"
)

// HelperName is the name under which luc's own binary runs the AWS SDK's credential chain.
// The SDK reads the environment, the home and the proxies of its process, and cannot be
// given others. So the chain runs in a child that has the client's environment.
const HelperName = "luc-aws-credentials"

// processTimeout leaves a credential_process time for a login in the browser.
const processTimeout = 2 * time.Minute

// helperAnswer is what the helper prints.
type helperAnswer struct {
	Keys accessKeys
	// Expires is zero for keys that do not expire.
	Expires time.Time
	Error   string
}

// RunHelper never returns if this process was started under HelperName. Call it at the start of main.
func RunHelper() {
	if len(os.Args) != 1 || os.Args[0] != HelperName {
		return
	}
	_ = os.Chdir(os.Getenv("PWD")) // Without that folder, only a relative path fails, and says so.
	found, err := runChain(context.Background())
	answer := helperAnswer{Keys: accessKeys{ID: found.AccessKeyID, Secret: found.SecretAccessKey, Token: found.SessionToken}}
	if found.CanExpire {
		answer.Expires = found.Expires
	}
	if err != nil {
		answer.Error = explain(err)
	}
	if _, processFailed := errors.AsType[*processcreds.ProviderError](err); processFailed {
		// After a failure the daemon shows standard error, where the process has given its own reason.
		fmt.Fprintln(os.Stderr, answer.Error)
		os.Exit(1)
	}
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func runChain(ctx context.Context) (aws.Credentials, error) {
	files, err := readSharedFiles(readVariables(os.Getenv))
	if err != nil {
		return aws.Credentials{}, err
	}
	if err := spreadEndpoint(); err != nil {
		return aws.Credentials{}, err
	}
	var settings aws.Config
	err = files.withPaths(func(credentialsPaths, configPaths []string) (err error) {
		settings, err = config.LoadDefaultConfig(ctx,
			config.WithSharedCredentialsFiles(credentialsPaths),
			config.WithSharedConfigFiles(configPaths),
			config.WithDefaultRegion(defaultRegion),
			config.WithLogger(logging.Nop{}),
			config.WithProcessCredentialOptions(func(options *processcreds.Options) { options.Timeout = processTimeout }))
		return err
	})
	if err != nil {
		return aws.Credentials{}, err
	}
	return settings.Credentials.Retrieve(ctx)
}

// spreadEndpoint gives AWS_ENDPOINT_URL to each service of the chain that has no endpoint of its
// own. The SDK builds the chain before it reads that variable, and would ask the public endpoints.
func spreadEndpoint() error {
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	for _, service := range []string{"STS", "SSO", "SSO_OIDC", "SIGNIN"} {
		name := "AWS_ENDPOINT_URL_" + service
		if endpoint == "" || os.Getenv(name) != "" {
			continue
		}
		if err := os.Setenv(name, endpoint); err != nil {
			return err
		}
	}
	return nil
}

// explain returns the words for an error of the chain.
func explain(err error) string {
	if strings.Contains(err.Error(), "parse failed of process output") { // The SDK would quote the output, which may be a secret.
		return `the profile's credential_process did not print credentials as JSON with "Version": 1`
	}
	if _, needsCode := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); needsCode {
		return "the profile's role needs an MFA code, which luc cannot ask for; " +
			"use a profile whose credential_process is `aws configure export-credentials --profile NAME`"
	}
	return err.Error()
}
