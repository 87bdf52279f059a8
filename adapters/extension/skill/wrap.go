package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxListedFiles   = 64
	maxListedFolders = 256
)

// wrapSkill puts a skill's text in the tags that mark it for the model, and says where the
// skill's other files are.
func wrapSkill(name, dir, text string) string {
	var header string
	if dir != "" {
		header = "Its folder, where its relative paths start: " + dir + "\n"
		paths, more := listResources(dir)
		if more {
			header += "Some of the files there: " + strings.Join(paths, ", ") + "\n"
		} else if len(paths) > 0 {
			header += "Files there: " + strings.Join(paths, ", ") + "\n"
		}
		header += "\n"
	}
	return fmt.Sprintf("<skill_content name=%q>\n%s%s\n</skill_content>", name, header, text)
}

// listResources lists the files that come with a skill, the nearest first. more says that
// the list was cut short.
func listResources(dir string) (paths []string, more bool) {
	definitionFiles := []string{"skill.md", "luc.yaml", "luc.yml", "luc.json"}
	folders := []string{""}
	for i := 0; i < len(folders) && i < maxListedFolders; i++ {
		entries, _ := os.ReadDir(filepath.Join(dir, folders[i])) // A folder that cannot be read has nothing to offer.
		for _, entry := range entries {
			path := filepath.Join(folders[i], entry.Name())
			switch {
			case isSkipped(entry.Name()) || slices.Contains(definitionFiles, strings.ToLower(path)):
				continue
			case entry.IsDir():
				folders = append(folders, path)
			case len(paths) == maxListedFiles:
				return paths, true
			default:
				paths = append(paths, path)
			}
		}
	}
	return paths, len(folders) > maxListedFolders
}
