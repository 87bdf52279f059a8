package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxListed, maxListedFolders = 64, 256

// frame marks a text as a skill's, and says where its other files are.
func frame(name, dir, text string) string {
	var head string
	if dir != "" {
		head = "Its folder, where its relative paths start: " + dir + "\n"
		if paths, more := resources(dir); more {
			head += "Some of the files there: " + strings.Join(paths, ", ") + "\n"
		} else if len(paths) > 0 {
			head += "Files there: " + strings.Join(paths, ", ") + "\n"
		}
		head += "\n"
	}
	return fmt.Sprintf("<skill_content name=%q>\n%s%s\n</skill_content>", name, head, text)
}

// resources lists the files that come with a skill, the nearest first.
func resources(dir string) (paths []string, more bool) {
	own := []string{"skill.md", "luc.yaml", "luc.yml", "luc.json"}
	folders := []string{""}
	for i := 0; i < len(folders) && i < maxListedFolders; i++ {
		entries, _ := os.ReadDir(filepath.Join(dir, folders[i])) // one that cannot be read offers nothing
		for _, entry := range entries {
			switch path := filepath.Join(folders[i], entry.Name()); {
			case isSkipped(entry.Name()) || slices.Contains(own, strings.ToLower(path)):
			case entry.IsDir():
				folders = append(folders, path)
			case len(paths) == maxListed:
				return paths, true
			default:
				paths = append(paths, path)
			}
		}
	}
	return paths, len(folders) > maxListedFolders
}
