package netproxy

import "slices"

// companions returns the other hosts of a package registry. No general store of files is among them,
// since anyone can receive data there. So storage.googleapis.com, to which Go's proxy sends some
// large modules, is asked about by itself.
func companions(host string) []string {
	for _, service := range [][]string{
		{"pypi.org", "files.pythonhosted.org"},
		{"proxy.golang.org", "sum.golang.org"},
		{"registry.npmjs.org", "registry.yarnpkg.com"},
		{"crates.io", "index.crates.io", "static.crates.io"},
		{"rubygems.org", "index.rubygems.org"},
		{"repo.maven.apache.org", "repo1.maven.org"},
		{"plugins.gradle.org", "plugins-artifacts.gradle.org"},
		{"jsr.io", "npm.jsr.io"},
		{"repo.hex.pm", "builds.hex.pm"},
	} {
		if i := slices.Index(service, host); i >= 0 {
			return slices.Delete(service, i, i+1)
		}
	}
	return nil
}
