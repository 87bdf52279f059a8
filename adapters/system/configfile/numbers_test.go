package configfile

import "testing"

func TestAQuotedNumberIsANumberWhereOneIsWanted(t *testing.T) {
	for _, path := range []string{"a.json", "a.yaml"} {
		var got struct {
			Timeout int    `yaml:"timeout"`
			Name    string `yaml:"name"`
		}
		if _, err := Read(path, []byte(`{"timeout": "5000", "name": "010"}`), &got); err != nil || got.Timeout != 5000 || got.Name != "010" {
			t.Errorf("%s: %+v, %v", path, got, err)
		}
	}
}
