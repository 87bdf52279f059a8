package tool

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSecretsOfVariables(t *testing.T) {
	const pem = "-----BEGIN PRIVATE KEY-----\nZmFrZS1saW5lLW9uZQ1\nZmFrZS1saW5lLXR3bw2\n-----END PRIVATE KEY-----"
	for _, c := range []struct{ name, value, text, want string }{
		{"GITHUB_TOKEN", "ghp_fake0123456789", "t=ghp_fake0123456789;", "t=[redacted];"},
		{"PGPASSWORD", "hunter2", "hunter2", "[redacted]"},
		{"npm_config__authToken", "fake-0123", "fake-0123", "[redacted]"},
		{"AWS_SECRET_ACCESS_KEY", "/FakeKey0/ab+cd", "/FakeKey0/ab+cd %2FFakeKey0%2Fab%2Bcd", "[redacted] [redacted]"},
		{"DB_PASS", `fa"ke\1234`, `{"p":"fa\"ke\\1234"}`, `{"p":"[redacted]"}`},
		{"DB_PASS", "fa'ke$1234", `'fa'\''ke$1234' "fa'ke\$1234"`, `'[redacted]' "[redacted]"`},
		{"DEPLOY_KEY", pem, "ZmFrZS1saW5lLXR3bw2\n-----END", "[redacted]\n-----END"},
		{"SLACK_WEBHOOK_URL", "https://hooks.example/T0/B0/fake", "https://hooks.example/T0/B0/fake", "[redacted]"},
		{"DATABASE_URL", "postgres://app:fakePw42@db/app", "postgres://app:fakePw42@db/app", "postgres://app:[redacted]@db/app"},
		{"DATABASE_URL", "postgres://app:postgres@db/app", "postgres://app:postgres@db/app", "postgres://app:[redacted]@db/app"},
		{"SECRET_KEY", "development", "SECRET_KEY=development\nin development", "SECRET_KEY=[redacted]\nin development"},
		{"API_KEY", "test", "OPENAI_API_KEY=testing\n", "OPENAI_API_KEY=testing\n"},
		{"AUTH_SERVER", "auth1.example", "auth1.example", "auth1.example"},
		{"AUTH_PROXY", "localhost:8080", "localhost:8080", "localhost:8080"},
		{"SSH_KEY", "id_ed25519", "id_ed25519", "id_ed25519"},
		{"DEPLOY_KEY", strings.ReplaceAll(pem, "\n", `\n`), strings.ReplaceAll(pem, "\n", `\n`) + " ZmFrZS1saW5lLXR3bw2", "[redacted] [redacted]"},
		{"CACHE_KEY", "user_profile", "user_profile.id", "user_profile.id"},
		{"API_KEY", "your-api-key", "use your-api-key", "use your-api-key"},
		{"OTEL_HEADERS", "Authorization=Bearer fake0123,a=b", "Bearer fake0123,a=b", "Bearer [redacted],a=b"},
		{"CONN_STRING", "Server=x;Password=fake0123;", "Server=x;Password=fake0123;", "Server=x;Password=[redacted];"},
		{"PORT", "3000", "PORT=3000", "PORT=3000"},
		{"NODE_ENV", "development", "NODE_ENV=development", "NODE_ENV=development"},
		{"USE_AUTH", "true", "USE_AUTH=true", "USE_AUTH=true"},
		{"MAX_TOKENS", "1234567890123", "1234567890123", "1234567890123"},
		{"SSH_AUTH_SOCK", "/tmp/ssh-Ab1/agent", "/tmp/ssh-Ab1/agent", "/tmp/ssh-Ab1/agent"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/home/Me/sa1.json", "/home/Me/sa1.json", "/home/Me/sa1.json"},
		{"PWD", "/Home/project1", "/Home/project1", "/Home/project1"},
	} {
		if got := Secrets(nil).WithVariable(c.name, c.value).Redact(c.text); got != c.want {
			t.Errorf("%s=%q: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestRedactJSON(t *testing.T) {
	secrets := NewSecrets("not-a-real-key/1", "123456789012")
	for text, want := range map[string]string{
		`{"a":"x not-a-real-key/1","n":123456789012}`:                              `{"a":"x [redacted]","n":123456789012}`,
		`{"a":["\u006eot-a-real-key\/1"],"b":"\u00e9"}`:                            `{"a":["[redacted]"],"b":"\u00e9"}`,
		`{"a":"\not-a-real-key/1"}`:                                                `{"a":"\not-a-real-key/1"}`,
		`{"123456789012":1,"input":{"path":"123456789012"},"path":"123456789012"}`: `{"123456789012":1,"input":{"path":"[redacted]"},"path":"123456789012"}`,
		`{"path":"/123456789012","text" : "/123456789012"}`:                        `{"path":"/123456789012","text" : "/[redacted]"}`,
	} {
		if got := secrets.RedactEvent([]byte(text)); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzRedactJSON(f *testing.F) {
	const key = "not-a-real\"key"
	f.Add(`{"a":[1,"b"]}`, "\\")
	f.Fuzz(func(t *testing.T, text, before string) {
		secrets := NewSecrets(key)
		if clean := secrets.RedactJSON([]byte(text)); json.Valid([]byte(text)) && !json.Valid(clean) {
			t.Errorf("%q became %q", text, clean)
		}
		encoded, _ := json.Marshal([]string{before + key + text})
		var decoded []string
		if err := json.Unmarshal(secrets.RedactJSON(encoded), &decoded); err != nil || strings.Contains(decoded[0], key) {
			t.Errorf("%s became %q: %v", encoded, decoded, err)
		}
	})
}
