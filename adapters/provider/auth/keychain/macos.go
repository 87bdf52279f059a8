package keychain

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	securityPath = "/usr/bin/security"
	// maxCommand is the size of the buffer into which security -i reads a line.
	maxCommand = 4096
	maxOutput  = 64 << 20

	// Secrets are encoded, since security prints some as hex and does not say so.
	base64Prefix = "go-keyring-base64:"
	hexPrefix    = "go-keyring-encoded:"
)

// security exits with the low byte of the system's status.
const (
	exitNoInteraction = 36  // errSecInteractionNotAllowed
	exitNoKeychain    = 37  // errSecNoDefaultKeychain
	exitNotFound      = 44  // errSecItemNotFound
	exitCancelled     = 128 // errSecUserCanceled
)

// securityTool is the store of macOS, reached through its command.
type securityTool Keychain

func (s securityTool) get(ctx context.Context, account string) (string, error) {
	out, err := s.run(ctx, "", "find-generic-password", "-s", service, "-a", account, "-w")
	if err != nil {
		return "", err
	}
	out = strings.TrimSpace(out)
	secret := []byte(out)
	if encoded, ok := strings.CutPrefix(out, base64Prefix); ok {
		secret, err = base64.StdEncoding.DecodeString(encoded)
	} else if encoded, ok := strings.CutPrefix(out, hexPrefix); ok {
		secret, err = hex.DecodeString(encoded)
	}
	if err != nil {
		return "", fmt.Errorf("the keychain's entry for %s is damaged; set it again", account)
	}
	return string(secret), nil
}

// set gives the command on standard input, where no other process can see it.
func (s securityTool) set(ctx context.Context, account, secret string) error {
	encoded := base64Prefix + base64.StdEncoding.EncodeToString([]byte(secret))
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(account) + `"`
	command := "add-generic-password -U -s " + service + " -a " + quoted + " -w " + encoded + "\n"
	if len(command) >= maxCommand {
		const format = "a key of %d bytes is too long for the keychain, which takes about 3000; put it in its environment variable"
		return fmt.Errorf(format, len(secret))
	}
	_, err := s.run(ctx, command, "-i")
	if err != nil && strings.Contains(err.Error(), encoded) {
		return errors.New(strings.ReplaceAll(err.Error(), encoded, tool.Redacted))
	}
	return err
}

func (s securityTool) delete(ctx context.Context, account string) error {
	_, err := s.run(ctx, "", "delete-generic-password", "-s", service, "-a", account)
	return err
}

// list dumps the attributes of all items, which takes no secret and prompts nobody.
func (s securityTool) list(ctx context.Context) ([]string, error) {
	out, err := s.run(ctx, "", "dump-keychain")
	return accountsIn(out), err
}

func (s securityTool) run(ctx context.Context, input string, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	cmd := tool.Command{
		Path:  securityPath,
		Args:  append([]string{"security"}, args...),
		Dir:   "/",
		Umask: 0o077,
		Input: strings.NewReader(input),
	}
	for _, key := range []string{"HOME", "USER", "TMPDIR"} {
		if value := s.Getenv(key); value != "" {
			cmd.Env = append(cmd.Env, key+"="+value)
		}
	}
	out, stderr, exit, err := proc.Capture(limited, s.Processes, cmd, maxOutput)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return "", fmt.Errorf("%w (nobody answered its prompt)", ErrLocked)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%w: %w", ErrUnavailable, err)
	case err != nil:
		return "", err
	case exit.Code == exitNotFound:
		return "", ErrNotFound
	case exit.Code == exitNoKeychain:
		return "", fmt.Errorf("%w: %s", ErrUnavailable, stderr)
	case exit.Code == exitNoInteraction, exit.Code == exitCancelled:
		return "", ErrLocked
	case exit.Code != 0, strings.Contains(stderr, ": returned "): // With -i, a failed command shows only on stderr.
		return "", fmt.Errorf("the keychain failed: %s exited with %d: %s", securityPath, exit.Code, stderr)
	}
	return string(out), nil
}

// accountsIn reads the output of dump-keychain.
func accountsIn(dump string) (accounts []string) {
	for item := range strings.SplitSeq(dump, "\nkeychain: ") {
		if account := attribute(item, "acct"); account != "" && attribute(item, "svce") == service {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// attribute reads a value that is printed as "text" or, unless it is plain, as
// 0xHEX  "escaped text".
func attribute(item, name string) string {
	_, value, _ := strings.Cut(item, "\n    \""+name+"\"<blob>=")
	value, _, _ = strings.Cut(value, "\n")
	if digits, ok := strings.CutPrefix(value, "0x"); ok {
		digits, _, _ = strings.Cut(digits, " ")
		decoded, _ := hex.DecodeString(digits)
		return string(decoded)
	}
	if text, ok := strings.CutPrefix(value, `"`); ok {
		return strings.TrimSuffix(text, `"`)
	}
	return ""
}
