package bedrock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/luc-harness/luc/adapters/provider/internal/credential"
)

const (
	defaultRegion  = "us-east-1"
	defaultProfile = "default"
)

// sharedFiles are the texts of a client's two shared AWS files. A missing file is empty.
type sharedFiles struct{ credentials, config string }

func readSharedFiles(env credential.Variables) (sharedFiles, error) {
	credentialsText, err := env.OptionalFile(cmp.Or(env["AWS_SHARED_CREDENTIALS_FILE"], "~/.aws/credentials"))
	if err != nil {
		return sharedFiles{}, err
	}
	configText, err := env.OptionalFile(cmp.Or(env["AWS_CONFIG_FILE"], "~/.aws/config"))
	return sharedFiles{credentials: credentialsText, config: unquoteTitles(configText)}, err
}

// unquoteTitles rewrites titles such as [profile "two words"], which the AWS CLI writes and the SDK does not find.
func unquoteTitles(text string) string {
	unquote := strings.NewReplacer(`"`, "", "'", "")
	var result strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "[profile ") && strings.ContainsAny(line, `"'`) {
			title, _, _ := strings.Cut(line, "]")
			line = strings.Join(strings.Fields(unquote.Replace(title)), " ") + "]\n"
		}
		result.WriteString(line)
	}
	return result.String()
}

// withPaths calls use with a path for each text, which can be read once. The SDK takes only
// paths, and it would lose the first profile of a file that starts with a BOM.
func (f sharedFiles) withPaths(use func(credentialsPaths, configPaths []string) error) error {
	var paths []string
	for _, text := range []string{f.credentials, f.config} {
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		defer reader.Close()
		go func() {
			defer writer.Close()
			_, _ = io.WriteString(writer, text) // This fails only if the SDK has stopped reading.
		}()
		paths = append(paths, fmt.Sprintf("/dev/fd/%d", reader.Fd()))
	}
	return use(paths[:1], paths[1:])
}

func profileName(env credential.Variables) string {
	return cmp.Or(env.First("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), defaultProfile)
}

// profile returns the settings of a profile. The default profile need not exist.
func (f sharedFiles) profile(name string) (config.SharedConfig, error) {
	var profile config.SharedConfig
	err := f.withPaths(func(credentialsPaths, configPaths []string) (err error) {
		profile, err = config.LoadSharedConfigProfile(context.Background(), name, func(options *config.LoadSharedConfigOptions) {
			options.CredentialsFiles = credentialsPaths
			options.ConfigFiles = configPaths
		})
		return err
	})
	missing, isMissing := errors.AsType[config.SharedConfigProfileNotExistError](err)
	switch {
	case isMissing && missing.Profile == defaultProfile && name == defaultProfile:
		return config.SharedConfig{}, nil
	case isMissing:
		return profile, fmt.Errorf("the AWS profile %q does not exist; check AWS_PROFILE and ~/.aws/config", missing.Profile)
	case err != nil:
		return profile, fmt.Errorf("the AWS profile %q cannot be used: %w", name, err)
	}
	return profile, nil
}

// clientProfile returns the profile that a client's variables select, which is empty if it has
// a fault. A request that needs the profile reports the fault.
func clientProfile(env credential.Variables) config.SharedConfig {
	files, _ := readSharedFiles(env)
	profile, _ := files.profile(profileName(env))
	return profile
}

// Region returns the region that a client's variables or its profile name, or
// else us-east-1.
func Region(getenv func(string) string) string {
	env := readVariables(getenv)
	if region := env.First("AWS_REGION", "AWS_DEFAULT_REGION"); region != "" {
		return region
	}
	return cmp.Or(clientProfile(env).Region, defaultRegion)
}
