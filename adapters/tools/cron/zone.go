package cron

import (
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // for machines without a zone database, as many containers are
)

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, invalid("there is no time zone %.80q; use an IANA name, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// defaultZone returns the name of the zone that the value of TZ stands for. Without TZ,
// it returns the machine's zone, which is set in the folder etc.
func defaultZone(tz, etc string) (string, error) {
	const fix = "give the time zone by its IANA name, such as Europe/Berlin"
	localtime := filepath.Join(etc, "localtime")
	tz = strings.TrimPrefix(tz, ":")
	if tz != "" && tz != localtime {
		name := tz
		if filepath.IsAbs(tz) {
			name = zoneOfFile(tz)
		} else if tz == "UTC0" {
			name = "UTC"
		}
		if _, err := loadZone(name); err != nil {
			return "", invalid("TZ is %.80q, which names no known zone; %s", tz, fix)
		}
		return name, nil
	}
	if _, err := os.Lstat(localtime); os.IsNotExist(err) {
		return "UTC", nil
	}
	timezoneFile, _ := os.ReadFile(filepath.Join(etc, "timezone")) // Only some systems have this file.
	for _, name := range []string{zoneOfFile(localtime), strings.TrimSpace(string(timezoneFile))} {
		if _, err := loadZone(name); err == nil {
			return name, nil
		}
	}
	return "", invalid("%s does not tell the name of this machine's zone; %s", localtime, fix)
}

// zoneOfFile follows links into a zone database, and returns the name there or "".
func zoneOfFile(path string) string {
	const maxLinks = 8
	for range maxLinks {
		if _, name, found := strings.Cut(path, "/zoneinfo/"); found {
			return strings.TrimPrefix(name, "posix/")
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return ""
}
