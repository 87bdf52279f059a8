package netpolicy

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestWhichAddressesArePrivate(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.0 100.127.255.255
			192.0.0.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2002:cb00:7107:: 2001::1`,
		false: `203.0.113.7 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Private(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: private is not %v", address, want)
			}
		}
	}
}

func TestAHostHasOneSpelling(t *testing.T) {
	for given, want := range map[string]string{
		"Go.Example.": "go.example false", "ｇｏ。example": "go.example false", "bücher.example": "xn--bcher-kva.example false",
		"a_b.example": "a_b.example false", "notlocalhost": "notlocalhost false", "localhost.example": "localhost.example false",
		"App.LocalHost.": "app.localhost true", "::FFFF:7f00:1": "127.0.0.1 true", "0:0::1": "::1 true", "203.0.113.7": "203.0.113.7 false",
	} {
		host, err := CanonicalHost(given)
		if got := fmt.Sprint(host, " ", PrivateWithoutLookup(host)); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", given, got, err, want)
		}
	}
	for given, want := range map[string]string{
		"": "names no host", "*.example": "invalid host", "a..example": "invalid host", "fe80::1%eth0": "invalid host",
		"127.1": "unusual form", "2130706433": "unusual form", "0x7f000001": "unusual form",
	} {
		if _, err := CanonicalHost(given); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", given, err, want)
		}
	}
}

func FuzzCanonicalHost(f *testing.F) {
	for _, seed := range []string{"A.example.", "::ffff:1.2.3.4", "bücher.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, err := CanonicalHost(text); err == nil {
			if again, err := CanonicalHost(host); again != host || err != nil {
				t.Errorf("%q became %q and then %q, %v", text, host, again, err)
			}
		}
	})
}
