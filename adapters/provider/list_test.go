package provider

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
)

func TestALocalServersModelsAreDiscovered(t *testing.T) {
	host := Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"qwen3"},{"id":"gemma"}]}`)
	}).Base.Host
	list, err := newPool(t).List(t.Context(), "", Setup{Getenv: envOf("OLLAMA_HOST=" + host)})
	var ids []string
	for _, m := range list.Models {
		ids = append(ids, m.ID)
	}
	if err != nil || list.Problems != nil || !slices.Equal(ids, []string{"ollama/gemma", "ollama/qwen3"}) {
		t.Errorf("got %q, %q, %v", ids, list.Problems, err)
	}
}
