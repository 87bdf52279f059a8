package netpolicy

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const maxCertFile = 16 << 20

// Trust says where a client's certificate authorities are. As with OpenSSL,
// SSL_CERT_FILE replaces the system's bundle and SSL_CERT_DIR its folders.
//
// x509.SystemCertPool is of no use here: it reads those variables from the
// daemon's environment. Two equal Trust values load the same certificates.
type Trust struct {
	file, dirs string
	custom     bool   // the client named file
	version    string // changes with the files
}

// Trust looks at the client's files, but does not read them.
func (e Environment) Trust() (Trust, error) {
	file, dirs := e.get("SSL_CERT_FILE"), e.get("SSL_CERT_DIR")
	if runtime.GOOS == "darwin" && file == "" && dirs == "" {
		return Trust{}, nil // the keychain decides
	}
	t := Trust{file: cmp.Or(file, systemBundle()), dirs: cmp.Or(dirs, "/etc/ssl/certs:/etc/pki/tls/certs"), custom: file != ""}
	for _, path := range append(filepath.SplitList(t.dirs), t.file) {
		if path != "" && !filepath.IsAbs(path) {
			return Trust{}, fmt.Errorf("SSL_CERT_FILE and SSL_CERT_DIR must hold absolute paths, not %q", path)
		}
		if info, err := os.Stat(path); err == nil {
			t.version += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return t, nil
}

func systemBundle() string {
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Alpine
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", // openSUSE
		"/etc/ssl/cert.pem",      // macOS
	} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Load reads the certificates. It returns nil for the zero Trust.
func (t Trust) Load() (*x509.CertPool, error) {
	if t == (Trust{}) {
		return nil, nil
	}
	roots := x509.NewCertPool()
	if !addCertificates(roots, t.file) && t.custom {
		return nil, fmt.Errorf("SSL_CERT_FILE names %s, which is not a readable file of PEM certificates", t.file)
	}
	for _, dir := range filepath.SplitList(t.dirs) {
		entries, _ := os.ReadDir(dir) // a missing folder adds nothing
		for _, entry := range entries {
			addCertificates(roots, filepath.Join(dir, entry.Name()))
		}
	}
	return roots, nil
}

func addCertificates(roots *x509.CertPool, path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxCertFile {
		return false
	}
	pem, err := os.ReadFile(path)
	return err == nil && roots.AppendCertsFromPEM(text.StripBOM(pem))
}
