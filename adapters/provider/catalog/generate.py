#!/usr/bin/env python3
"""Rewrites models.txt from the newest releases of genai-prices and LiteLLM.

genai-prices gives the prices, because it knows from which day each holds. LiteLLM gives
the limits, the capabilities and the days of retirement. Each fills the other's gaps.
table.go describes the format, and `go test` in this folder checks the result.
"""

import dataclasses
import datetime
import importlib
import json
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

Entry = dict[str, Any]
"""What LiteLLM says of one model."""

Price = list[float]
"""The price fields of a line of the table."""

NOW = datetime.datetime.now(datetime.timezone.utc)

# Each of luc's providers, with its names in LiteLLM and in genai-prices, and a pattern for
# the ids to take. Makers come first, then those that host others' models.
PROVIDERS = [
    ("anthropic", "anthropic", "anthropic", "claude-"),
    ("openai", "openai", "openai", r"gpt-(?!oss)|o\d"),
    ("gemini", "gemini", "google", r"gemini-(\d|flash|pro)|gemma-4"),
    ("deepseek", "deepseek", "deepseek", "deepseek-(v4|v[5-9]|flash|pro|chat$|reasoner)"),
    ("moonshot", "moonshot", "moonshotai", "kimi-|moonshot-"),
    ("xai", "xai", "x-ai", "grok-"),
    ("zai", "zai", "zai", "glm-"),
    ("minimax", "minimax", "minimax", r"minimax-m\d"),
    ("mistral", "mistral", "mistral", r"\w+stral-"),
    ("bedrock", "bedrock", "aws", r"(global|us)\.anthropic\.claude-"),
    ("vertex", "vertex_ai-anthropic_models", "google", "claude-"),
    ("cerebras", "cerebras", "cerebras", ""),
    ("groq", "groq", "groq", ""),
    ("openrouter", "openrouter", "openrouter", r"[\w-]+/"),
]

# Models that cannot hold a conversation with tools, or that are sold in another way.
LEFT_OUT = re.compile(r"audio|realtime|live|tts|transcribe|voice|image|embed|ocr|search|guard|computer-use|whisper|:batch|@default|-maas")

# Models that are known, but that would only clutter a list.
UNLISTED = re.compile(r"latest|beta|experimental|gv2|healthcare|-law|cyber|rosalind|daybreak|vibe|multi-agent|grok-.*-\d{4}|claude-3")

# Levels that LiteLLM lacks, by a pattern for the model's name.
EFFORTS = {
    r"deepseek-(v4|flash)": ["low", "high", "max"],
    r"gpt-5-6": ["none", "low", "medium", "high", "xhigh", "max"],
    r"gpt-oss-": ["low", "medium", "high"],
}


@dataclasses.dataclass
class Row:
    """A line of the table. A limit of 0 is not known."""

    provider: str
    id: str
    window: int = 0
    max_output: int = 0
    text_only: bool = False
    efforts: list[str] = dataclasses.field(default_factory=list)
    listed: bool = False
    price: Price = dataclasses.field(default_factory=list)

    def line(self) -> str:
        fields = [model_name(self.id), self.provider, self.id, "listed" if self.listed else "unlisted"]
        fields += [str(self.window), str(self.max_output if self.max_output < self.window else 0)]
        fields += ["text" if self.text_only else "images", ",".join(self.efforts) or "-"]
        fields += [f"{number:.6f}".rstrip("0").rstrip(".") for number in self.price]
        return " ".join(fields) + "\n"


# Kimi for Coding is a subscription, which neither source lists.
KIMI_FOR_CODING = [
    Row("kimi", "kimi-for-coding", 262_144, 32_768, listed=True),
    Row("kimi", "kimi-for-coding-highspeed", 262_144, 32_768, listed=True),
]


def snapshot_name(model_id: str) -> str:
    """Spells an id as every provider would, with its date if it has one."""
    name = model_id.lower().rsplit("/", 1)[-1]
    if "anthropic." in name:
        name = name.split("anthropic.", 1)[1].split(":")[0].removesuffix("-v1")
    return re.sub(r"[.@]", "-", name).removesuffix("-latest")


def model_name(model_id: str) -> str:
    """Returns the table's first field, as parseName in name.go does."""
    name = re.sub(r"-(20\d{6}|20\d\d-\d\d-\d\d)$", "", snapshot_name(model_id))
    return name.removesuffix("-0") if name.startswith("claude-") else name


def family(model_id: str) -> str:
    return re.sub(r"[-\d]+", "-", model_name(model_id)).strip("-")


def version(model_id: str) -> float:
    found = re.search(r"(?<!\d)(\d)(?:-(\d\d?))?(?![\db])", model_name(model_id))
    return float(f"{found[1]}.{found[2] or 0}") if found else 0


def rates(input_: float, output: float, read: float, write: float, long_write: float) -> Price:
    """Fills in the prices of caching, which is billed as input where no price is given."""
    return [input_, output, read or input_, max(write, input_), long_write]


def genai_price(model: Any) -> Price:
    """Returns today's price. Where that changes with the hour, it is the highest."""

    def rate(prices: Any, kind: str, prompt: int) -> float:
        value = getattr(prices, kind + "_mtok", None) or 0
        for tier in reversed(getattr(value, "tiers", [])):
            if prompt > tier.start:
                return float(tier.price)
        return float(getattr(value, "base", value))

    by_hour = [model.get_prices(NOW.replace(hour=hour, minute=30)) for hour in range(24)]
    prices = max(by_hour, key=lambda candidate: rate(candidate, "input", 0))
    if not rate(prices, "input", 0) or not rate(prices, "output", 0):
        return rates(0, 0, 0, 0, 0) if model.id.endswith(":free") else []
    kinds = ["input", "output", "cache_read", "cache_write", "cache_write_1h"]
    price = rates(*(rate(prices, kind, 0) for kind in kinds))
    for tier in getattr(prices.input_mtok, "tiers", []):
        price += [tier.start, *rates(*(rate(prices, kind, tier.start + 1) for kind in kinds))]
    return price


def litellm_price(entry: Entry) -> Price:
    keys = ["input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost"]
    keys += ["cache_creation_input_token_cost", "cache_creation_input_token_cost_above_1hr"]
    if not entry.get(keys[0]) or not entry.get(keys[1]):
        return []
    price = rates(*((entry.get(key) or 0) * 1e6 for key in keys))
    tiers = [re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key) for key in entry]
    for thousands in sorted(int(tier[1]) for tier in tiers if tier):
        price += [thousands * 1000, *rates(*((entry.get(f"{key}_above_{thousands}k_tokens") or 0) * 1e6 for key in keys))]
    return price


def efforts_of(model_id: str, entry: Entry) -> list[str]:
    levels = ["none", "low", "medium", "high", "xhigh", "max"]
    name = model_name(model_id)
    if "reasoning_effort_levels" in entry:
        return [level for level in levels if level in entry["reasoning_effort_levels"]]
    for pattern, known in EFFORTS.items():
        if re.match(pattern, name):
            return known
    if name.startswith("claude-"):
        has_levels = entry.get("supports_adaptive_thinking") or entry.get("supports_output_config")
    else:
        has_levels = entry.get("supports_reasoning") and re.match(r"gpt-|o\d|gemini-", name) and "chat" not in name
    if not has_levels:
        return []
    return [level for level in levels if entry.get(f"supports_{level}_reasoning_effort", level in ("low", "medium", "high"))]


def is_retired(entry: Entry) -> bool:
    return str(entry.get("deprecation_date", "9999")) <= NOW.date().isoformat()


def litellm_rows(provider: str, source: str, entries: dict[str, Entry]) -> Iterator[Row]:
    for key, entry in entries.items():
        if entry["litellm_provider"].removesuffix("_converse") != source or not entry.get("supports_function_calling"):
            continue
        model_id = key.removeprefix(provider + "/").removeprefix("vertex_ai/")
        yield Row(
            provider,
            model_id,
            window=int(entry.get("max_input_tokens") or 0),
            max_output=int(entry.get("max_output_tokens") or 0),
            text_only=not entry.get("supports_vision"),
            efforts=efforts_of(model_id, entry),
            listed=not is_retired(entry),
            price=litellm_price(entry),
        )


def genai_only_row(provider: str, model_id: str, model: Any, known: list[Row]) -> Row:
    """Returns the row of a model that LiteLLM lacks, because it is very new or long retired."""
    row = Row(provider, model_id, window=model.context_window or 0, price=genai_price(model))
    relatives = [other for other in known if family(other.id) == family(model_id)]
    same_brand = [other for other in known if family(other.id).split("-")[0] == family(model_id).split("-")[0]]
    newest = max(relatives or same_brand, key=lambda other: version(other.id), default=None)
    if newest and row.window and version(model_id) >= version(newest.id) > 0:
        row.listed = not model.deprecated
        if relatives:
            row.max_output = newest.max_output
            row.efforts = newest.efforts
    return row


def provider_rows(provider: str, source: str, genai: Any, pattern: str, entries: dict[str, Entry]) -> list[Row]:
    def is_wanted(model_id: str) -> bool:
        return bool(re.match(pattern, model_id.lower())) and not LEFT_OUT.search(model_id.lower())

    def key(model_id: str) -> tuple[str, bool]:
        return model_name(model_id), model_id.startswith("us.")

    known = list({row.id: row for row in litellm_rows(provider, source, entries) if is_wanted(row.id)}.values())
    priced = {model.id.replace("regional.", "us."): model for model in genai.models}
    by_name = {key(model_id): model for model_id, model in priced.items() if is_wanted(model_id)}
    for row in known:
        model = by_name.get(key(row.id))
        # An alias or a snapshot may cost more than the model that it is named after.
        if model and (model.is_match(row.id) or provider == "bedrock"):
            is_dearer_snapshot = snapshot_name(row.id) != model_name(row.id) and row.price[:1] > genai_price(model)[:1]
            row.price = row.price if is_dearer_snapshot else genai_price(model) or row.price
            row.listed = row.listed and not model.deprecated

    seen = {key(row.id) for row in known}
    rows = list(known)
    for model_id, model in priced.items():
        if is_wanted(model_id) and key(model_id) not in seen and genai_price(model):
            rows.append(genai_only_row(provider, model_id.lower() if provider == "zai" else model_id, model, known))
    return rows


def complete_openrouter(row: Row, makers: dict[str, Row], hosted: dict[str, list[Entry]]) -> None:
    """Adds what the model's maker, or else the other hosts, say of a model at OpenRouter."""
    name = model_name(row.id).removesuffix(":free")
    if name in makers:
        maker = makers[name]
        row.window = min(row.window or maker.window, maker.window)
        row.max_output = min(maker.max_output, 128_000)
        row.text_only = maker.text_only
        row.efforts = maker.efforts
        row.listed = maker.listed
    elif name in hosted:
        row.text_only = not any(entry.get("supports_vision") for entry in hosted[name])
        row.listed = row.window > 0 and any(entry.get("supports_function_calling") and not is_retired(entry) for entry in hosted[name])
        windows = sorted(int(entry["max_input_tokens"]) for entry in hosted[name] if entry.get("max_input_tokens"))
        if windows and not row.window:
            row.window = windows[len(windows) // 2]


def correct(row: Row) -> None:
    """Mends what the sources have wrong for luc's purpose."""
    name = model_name(row.id)
    if name.startswith("gpt-") and row.window in (400_000, 1_050_000):
        row.window -= 128_000  # The prompt may not use the room of the longest reply.
    if name in ("claude-sonnet-4", "claude-sonnet-4-5"):
        row.window = 200_000  # More took a beta header.
    if name.startswith("claude-"):
        for start in range(0, len(row.price), 6):  # An hour in the cache costs twice the input everywhere.
            row.price[start + 4] = row.price[start + 4] or 2 * row.price[start]
    if re.match(r"minimax-m2", name):
        row.window = min(row.window, 204_800)
        row.max_output = 0
        row.text_only = True
    if re.match(r"minimax-m[3-9]", name):
        row.text_only = False
    if UNLISTED.search(row.id.lower()):
        row.listed = False


def table(entries: dict[str, Entry], genai: dict[str, Any]) -> str:
    hosted: dict[str, list[Entry]] = {}
    for key, entry in entries.items():
        hosted.setdefault(model_name(key), []).append(entry)

    rows = list(KIMI_FOR_CODING)
    makers: dict[str, Row] = {}
    for provider, source, genai_id, pattern in PROVIDERS:
        found = provider_rows(provider, source, genai[genai_id], pattern, entries)
        if not found:
            sys.exit(f"the sources list no model of {provider}; check its names in PROVIDERS")
        for row in sorted(found, key=lambda row: ("@" not in row.id, len(row.id), row.id)):
            if provider == "openrouter":
                complete_openrouter(row, makers, hosted)
            correct(row)
            if row.window and provider != "openrouter":
                makers.setdefault(model_name(row.id), row)
            if row.window or provider == "openrouter":
                rows.append(row)

    # Of the ids that name one model, the shortest is listed. Vertex needs the date, where a model has one.
    seen: set[tuple[str, str, str]] = set()
    for row in rows:
        same = (row.provider, row.id[:3] if row.provider == "bedrock" else "", model_name(row.id))
        row.listed = row.listed and same not in seen
        if row.listed:
            seen.add(same)
    return "".join(row.line() for row in sorted(rows, key=lambda row: model_name(row.id)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", folder]
        subprocess.run([*install, "genai-prices"], check=True)
        subprocess.run([*install, "--no-deps", "litellm"], check=True)  # Only its table is read.
        sys.path.insert(0, folder)
        genai = {provider.id: provider for provider in importlib.import_module("genai_prices.data").providers}
        everything = json.loads(pathlib.Path(folder, "litellm", "model_prices_and_context_window_backup.json").read_bytes())
        entries = {key: entry for key, entry in everything.items() if entry.get("mode") in ("chat", "responses")}
        pathlib.Path(__file__).with_name("models.txt").write_text(table(entries, genai), encoding="utf-8")


if __name__ == "__main__":
    main()
