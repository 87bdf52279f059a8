package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/semver"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	manifestName = "luc.pkg.yaml"
	schema       = "luc.pkg/v1"
	// apiVersion is what luc_version is tested against. It is the format's, not luc's.
	apiVersion = "v0.1.0"
	// The two make up a folder's name.
	maxModuleBytes, maxVersionBytes = 180, 64
)

// identity is what luc.pkg.yaml says. Module and Version are empty unless valid.
type identity struct {
	Schema      string `yaml:"schema"`
	Module      string `yaml:"module"`
	Version     string `yaml:"version"`
	LucVersion  string `yaml:"luc_version"`
	Name        string `yaml:"name"`
	Description string `yaml:"description"`

	digest string
}

func readIdentity(dir string) (identity, []api.Diagnostic) {
	data, err := new(disk.Tracker).ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("this file is missing; a package starts with one that gives schema, module, version and luc_version")
	}
	if err != nil {
		return identity{}, []api.Diagnostic{configfile.Diagnose("", manifestName, err)}
	}
	return parseIdentity(data)
}

func parseIdentity(data []byte) (id identity, faults []api.Diagnostic) {
	root, err := configfile.Read(manifestName, data, &id)
	if err != nil {
		return identity{}, []api.Diagnostic{configfile.Diagnose("", manifestName, err)}
	}
	fault := func(key, value, want string) {
		message := fmt.Sprintf("%s is %q; it must be %s", key, value, want)
		if value == "" {
			message = fmt.Sprintf("%s is missing; it must be %s", key, want)
		}
		faults = append(faults, api.Diagnostic{Source: manifestName, Line: configfile.Line(root, key), Message: message})
	}
	id.digest, id.Description = tool.Digest(data), strings.TrimSpace(id.Description)
	if !strings.EqualFold(strings.TrimSpace(id.Schema), schema) {
		fault("schema", id.Schema, schema)
	}
	if id.Module = strings.TrimSpace(id.Module); !isModule(id.Module) {
		fault("module", id.Module, fmt.Sprintf("like example.com/owner/name: three or more parts, with no blank, @ or backslash, in at most %d bytes", maxModuleBytes))
		id.Module = ""
	}
	written := id.Version
	if id.Version = versionOf(written); id.Version == "" {
		fault("version", written, "a semantic version, such as 1.2.0")
	}
	switch holds, valid := admits(id.LucVersion); {
	case !valid:
		fault("luc_version", id.LucVersion, `a range of versions, such as ">=0.1.0"`)
	case !holds:
		fault("luc_version", id.LucVersion, "a range that holds "+apiVersion[1:]+", the package API of this luc")
	}
	return id, faults
}

// isModule refuses a leading dot too, which would hide the package's folder.
func isModule(module string) bool {
	parts := strings.Split(module, "/")
	return len(parts) >= 3 && len(module) <= maxModuleBytes && !strings.HasPrefix(module, ".") &&
		!slices.ContainsFunc(parts, func(part string) bool { return strings.Trim(part, ".") == "" }) &&
		!strings.ContainsFunc(module, func(r rune) bool { return r == '@' || r == '\\' || r == ' ' || !unicode.IsPrint(r) })
}

// versionOf returns a version with its leading v, or nothing if it is none.
func versionOf(text string) string {
	text = strings.TrimSpace(text)
	if version := "v" + strings.TrimPrefix(strings.TrimPrefix(text, "V"), "v"); semver.IsValid(version) && len(version) <= maxVersionBytes {
		return version
	}
	return ""
}

// admits tests apiVersion against alternatives, parted by ||, of terms that must all hold.
func admits(constraint string) (holds, valid bool) {
	for alternative := range strings.SplitSeq(constraint, "||") {
		terms := strings.Fields(strings.ReplaceAll(alternative, ",", " "))
		all := true
		if len(terms) == 0 {
			return false, false
		}
		for i := 0; i < len(terms); i++ {
			operand := strings.TrimLeft(terms[i], "<=>")
			operator := cmp.Or(strings.TrimSuffix(terms[i], operand), "=")
			if operand == "" && i+1 < len(terms) {
				i++
				operand = terms[i]
			}
			version := versionOf(operand)
			if version == "" || !slices.Contains([]string{"<", "<=", "=", ">=", ">"}, operator) {
				return false, false
			}
			order := "<=>"[1+semver.Compare(apiVersion, version)]
			all = all && strings.IndexByte(operator, order) >= 0
		}
		holds = holds || all
	}
	return holds, true
}

// folderPrefix starts the name of the folder of any version of a module.
func folderPrefix(module string) string {
	return strings.NewReplacer("/", "_", ":", "_").Replace(module) + "@"
}

func (id identity) folder() string { return folderPrefix(id.Module) + id.Version }

// archivePrefix starts the name of the archive of any version.
func (id identity) archivePrefix() string {
	plain := func(name string) string {
		return strings.Trim(strings.Join(strings.FieldsFunc(name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
		}), "-"), ".-")
	}
	return cmp.Or(plain(id.Name), plain(path.Base(id.Module)), "package") + "-"
}
