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
	// apiVersion is what luc_version is tested against. It is the version of the package format, not of luc.
	apiVersion = "v0.1.0"
	// A module and a version together must fit in the name of a folder.
	maxModuleBytes  = 180
	maxVersionBytes = 64
)

// manifest is what luc.pkg.yaml says. Module and Version are empty unless valid.
type manifest struct {
	Schema      string `yaml:"schema"`
	Module      string `yaml:"module"`
	Version     string `yaml:"version"`
	LucVersion  string `yaml:"luc_version"`
	Name        string `yaml:"name"`
	Description string `yaml:"description"`

	digest string
}

func readManifest(dir string) (manifest, []api.Diagnostic) {
	data, err := new(disk.Tracker).ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("this file is missing; a package starts with one that gives schema, module, version and luc_version")
	}
	if err != nil {
		return manifest{}, []api.Diagnostic{configfile.Diagnose("", manifestName, err)}
	}
	return parseManifest(data)
}

func parseManifest(data []byte) (m manifest, faults []api.Diagnostic) {
	root, err := configfile.Read(manifestName, data, &m)
	if err != nil {
		return manifest{}, []api.Diagnostic{configfile.Diagnose("", manifestName, err)}
	}
	fault := func(key, value, want string) {
		message := fmt.Sprintf("%s is %q; it must be %s", key, value, want)
		if value == "" {
			message = fmt.Sprintf("%s is missing; it must be %s", key, want)
		}
		faults = append(faults, api.Diagnostic{Source: manifestName, Line: configfile.Line(root, key), Message: message})
	}
	m.digest = tool.Digest(data)
	m.Description = strings.TrimSpace(m.Description)
	if !strings.EqualFold(strings.TrimSpace(m.Schema), schema) {
		fault("schema", m.Schema, schema)
	}
	m.Module = strings.TrimSpace(m.Module)
	if !isModule(m.Module) {
		const want = "like example.com/owner/name: three or more parts, with no blank, @ or backslash, in at most %d bytes"
		fault("module", m.Module, fmt.Sprintf(want, maxModuleBytes))
		m.Module = ""
	}
	written := m.Version
	m.Version = normalizeVersion(written)
	if m.Version == "" {
		fault("version", written, "a semantic version, such as 1.2.0")
	}
	switch holds, valid := allowsAPIVersion(m.LucVersion); {
	case !valid:
		fault("luc_version", m.LucVersion, `a range of versions, such as ">=0.1.0"`)
	case !holds:
		fault("luc_version", m.LucVersion, "a range that holds "+apiVersion[1:]+", the package API of this luc")
	}
	return m, faults
}

// isModule reports whether a module path is valid. A leading dot is not, as it would hide the package's folder.
func isModule(module string) bool {
	parts := strings.Split(module, "/")
	if len(parts) < 3 || len(module) > maxModuleBytes || strings.HasPrefix(module, ".") {
		return false
	}
	isOnlyDots := func(part string) bool { return strings.Trim(part, ".") == "" }
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	return !slices.ContainsFunc(parts, isOnlyDots) && !strings.ContainsAny(module, `@\ `) && !strings.ContainsFunc(module, isUnprintable)
}

// normalizeVersion returns a semantic version with its leading v, or "" if text is not a version.
func normalizeVersion(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "V")
	version := "v" + strings.TrimPrefix(text, "v")
	if !semver.IsValid(version) || len(version) > maxVersionBytes {
		return ""
	}
	return version
}

// allowsAPIVersion tests apiVersion against a range such as ">=0.1.0, <1 || 2.0.0".
// The range holds if all comparisons in one of its alternatives do.
func allowsAPIVersion(constraint string) (holds, valid bool) {
	for alternative := range strings.SplitSeq(constraint, "||") {
		terms := strings.Fields(strings.ReplaceAll(alternative, ",", " "))
		if len(terms) == 0 {
			return false, false
		}
		allHold := true
		for i := 0; i < len(terms); i++ {
			operand := strings.TrimLeft(terms[i], "<=>")
			operator := strings.TrimSuffix(terms[i], operand)
			if operand == "" && i+1 < len(terms) { // A space follows the operator.
				i++
				operand = terms[i]
			}
			termHolds, termValid := compareAPIVersion(operator, normalizeVersion(operand))
			if !termValid {
				return false, false
			}
			allHold = allHold && termHolds
		}
		holds = holds || allHold
	}
	return holds, true
}

func compareAPIVersion(operator, version string) (holds, valid bool) {
	if version == "" {
		return false, false
	}
	order := semver.Compare(apiVersion, version)
	switch operator {
	case "", "=":
		return order == 0, true
	case "<":
		return order < 0, true
	case "<=":
		return order <= 0, true
	case ">":
		return order > 0, true
	case ">=":
		return order >= 0, true
	}
	return false, false
}

// folderPrefix starts the name of the folder of any version of a module.
func folderPrefix(module string) string {
	return strings.NewReplacer("/", "_", ":", "_").Replace(module) + "@"
}

func (m manifest) folder() string { return folderPrefix(m.Module) + m.Version }

// archivePrefix starts the name of the archive of any version of the package.
func (m manifest) archivePrefix() string {
	return cmp.Or(slug(m.Name), slug(path.Base(m.Module)), "package") + "-"
}

// slug makes a name safe for a file, with a hyphen in place of each run of other characters.
func slug(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	})
	return strings.Trim(strings.Join(words, "-"), ".-")
}
