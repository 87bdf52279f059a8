package provider

import (
	"strings"
	"sync"
)

// The models that are used when neither the user nor the environment names one.
const (
	DefaultAnthropicModel = "claude-sonnet-5-6"
	DefaultOpenAIModel    = "gpt-6.2-sol"
	// defaultChatModel is for another server than OpenAI's, which may speak only Chat
	// Completions. It is the last GPT that takes tools there.
	defaultChatModel = "gpt-5.5"
)

// presets lists the built-in providers in order of precedence. It is never written to.
var presets = sync.OnceValue(func() []Definition {
	return []Definition{
		cloud("bedrock", "AWS_BEARER_TOKEN_BEDROCK", "global.anthropic."+DefaultAnthropicModel),
		cloud("vertex", "VERTEX_ACCESS_TOKEN", DefaultAnthropicModel),
		hosted("anthropic", WireAnthropic, "https://api.anthropic.com", DefaultAnthropicModel, "ANTHROPIC_AUTH_TOKEN"),
		hosted("openai", "", openAIBaseURL, DefaultOpenAIModel),
		hosted("openrouter", WireChat, "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5.6"),
		hosted("gemini", WireChat, "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-4-hydrogen"),
		hosted("deepseek", WireChat, "https://api.deepseek.com/v1", "deepseek-v4-pro"),
		hosted("moonshot", WireChat, "https://api.moonshot.ai/v1", "kimi-k3.1-pro"),
		hosted("kimi", WireAnthropic, "https://api.kimi.com/coding", "kimi-for-coding"),
		hosted("groq", WireChat, "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
		hosted("mistral", WireChat, "https://api.mistral.ai/v1", "mistral-large-4"),
		hosted("xai", WireChat, "https://api.x.ai/v1", "grok-4.7"),
		hosted("cerebras", WireChat, "https://api.cerebras.ai/v1", "gpt-oss-120b"),
		hosted("zai", WireChat, "https://api.z.ai/api/paas/v4", "glm-5.4"),
		hosted("minimax", WireAnthropic, "https://api.minimax.io/anthropic", "MiniMax-M4"),
		local("ollama", "http://127.0.0.1:11434/v1"),
		local("llamacpp", "http://127.0.0.1:8080/v1"),
		local("lmstudio", "http://127.0.0.1:1234/v1"),
		local("vllm", "http://127.0.0.1:8000/v1"),
	}
})

const openAIBaseURL = "https://api.openai.com/v1"

// hosted defines a vendor's service. Its variables start with its id, as in GROQ_API_KEY.
func hosted(id string, wire Wire, baseURL, defaultModel string, otherKeyVariables ...string) Definition {
	prefix := strings.ToUpper(id)
	return Definition{
		ID:                id,
		Settings:          Settings{Wire: wire, BaseURL: baseURL, KeyVariable: prefix + "_API_KEY", DefaultModel: defaultModel},
		otherKeyVariables: otherKeyVariables,
		urlVariable:       prefix + "_BASE_URL",
		modelVariable:     prefix + "_MODEL",
		preset:            true,
	}
}

// local defines a server that the user runs.
func local(id, baseURL string) Definition {
	d := hosted(id, WireChat, baseURL, "")
	d.local = true
	return d
}

// cloud defines Claude at a cloud provider, with the variables that Claude Code takes.
func cloud(id, keyVariable, defaultModel string) Definition {
	return Definition{
		ID:             id,
		Settings:       Settings{Wire: Wire(id), KeyVariable: keyVariable, DefaultModel: defaultModel},
		urlVariable:    "ANTHROPIC_" + strings.ToUpper(id) + "_BASE_URL",
		modelVariable:  "ANTHROPIC_MODEL",
		enableVariable: "CLAUDE_CODE_USE_" + strings.ToUpper(id),
		preset:         true,
	}
}
