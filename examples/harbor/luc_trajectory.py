"""Turns what `luc sessions export` writes into a trajectory in Harbor's ATIF."""

import base64
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harbor.models.trajectories import (
    Agent,
    ContentPart,
    FinalMetrics,
    ImageSource,
    Metrics,
    Observation,
    ObservationResult,
    Step,
    SubagentTrajectoryRef,
    ToolCall,
    Trajectory,
)

Json = dict[str, Any]


@dataclass
class Export:
    """One exported session."""

    session: Json
    events: list[Json]
    blobs: dict[str, bytearray]

    @classmethod
    def read(cls, path: Path) -> "Export":
        with path.open("rb") as file:
            records = [json.loads(line) for line in file]
        if not records or records[-1]["type"] != "luc.export.end":
            raise ValueError(f"{path} is not a whole export")
        blobs: dict[str, bytearray] = defaultdict(bytearray)
        for record in records:
            if record["type"] == "luc.export.blob":
                blobs[record["blob"]] += base64.b64decode(record.get("chunk", ""))
        events = [record for record in records if "seq" in record]
        return cls(records[0]["session"], events, blobs)

    def data(self, *types: str) -> list[Json]:
        """Return the data of the events of these types, in order."""
        return [event["data"] for event in self.events if event["type"] in types]

    def totals(self) -> FinalMetrics:
        """Add up every request, including summaries and those of subagents."""
        requests = [
            metrics(data) for data in self.data("message.assistant", "usage.added")
        ]
        costs = [r.cost_usd for r in requests if r.cost_usd is not None]
        return FinalMetrics(
            total_prompt_tokens=sum(r.prompt_tokens or 0 for r in requests),
            total_completion_tokens=sum(r.completion_tokens or 0 for r in requests),
            total_cached_tokens=sum(r.cached_tokens or 0 for r in requests),
            # One unknown price makes the sum unknown.
            total_cost_usd=sum(costs) if len(costs) == len(requests) else None,
        )


def metrics(request: Json) -> Metrics:
    """Convert one request's usage. ATIF counts cached tokens as input; luc does not."""
    usage = request["usage"]
    cache_reads = usage["cache_read_input_tokens"]
    cache_writes = usage["cache_creation_input_tokens"]
    return Metrics(
        prompt_tokens=usage["input_tokens"] + cache_reads + cache_writes,
        completion_tokens=usage["output_tokens"],
        cached_tokens=cache_reads,
        cost_usd=request.get("cost_usd"),
        extra={
            "cache_creation_input_tokens": cache_writes,
            "estimated": usage.get("estimated", False),
        },
    )


def convert(
    export: Export, subagents: list[Export], version: str, folder: Path
) -> Trajectory:
    """Convert a session and the subagents below it. Images are saved in folder."""
    session_id = export.session["id"]
    children = [
        convert(child, subagents, version, folder)
        for child in subagents
        if child.session["parent_id"] == session_id and child.data("message.user")
    ]
    builder = StepBuilder(export, children, folder)
    # luc logs its system prompt after the first message, but the model reads it first.
    for context in export.data("context.set")[:1]:
        builder.add(export.events[0] | {"type": "context.set", "data": context})
    for event in export.events:
        builder.add(event)
    totals = export.totals()
    totals.total_steps = len(builder.steps)
    return Trajectory(
        session_id=session_id,
        trajectory_id=session_id,
        agent=Agent(
            name="luc",
            version=version,
            model_name=export.session["model"],
            tool_definitions=tool_definitions(export),
        ),
        steps=builder.steps,
        final_metrics=totals,
        subagent_trajectories=children or None,
        notes="The tokens and cost in final_metrics include those of subagents.",
    )


def tool_definitions(export: Export) -> list[Json]:
    """Return every tool that the model was offered, in OpenAI's form."""
    tools = {
        tool["name"]: tool
        for context in export.data("context.set")
        for tool in context["tools"] or []
    }
    return [
        {
            "type": "function",
            "function": {
                "name": tool["name"],
                "description": tool["description"],
                "parameters": tool["input_schema"],
            },
        }
        for tool in tools.values()
    ]


class StepBuilder:
    """Makes the steps of one session from its events."""

    def __init__(
        self, export: Export, children: list[Trajectory], folder: Path
    ) -> None:
        self.steps: list[Step] = []
        self._blobs = export.blobs
        self._folder = folder
        self._system_prompt = ""
        self._step_of_call: dict[str, Step] = {}
        embedded = {child.trajectory_id for child in children}
        self._subagent_of_call = {
            task.get("call_id"): task["subagent_id"]
            for task in export.data("task.updated")
            if task.get("subagent_id") in embedded
        }

    def add(self, event: Json) -> None:
        data = event["data"]
        match event["type"]:
            case "context.set" if data["system"] != self._system_prompt:
                self._system_prompt = data["system"]
                self._add_step(event, source="system", message=data["system"])
            case "message.user":
                source = "user" if data["origin"] == "user" else "system"
                message = self._content(data["text"], data.get("images", []))
                self._add_step(event, source=source, message=message)
            case "message.assistant":
                self._add_reply(event)
            case "tool.finished" if data["call_id"] in self._step_of_call:
                self._add_result(data)
            case "context.compacted":
                self._add_compaction(event)
            # A subagent's requests are steps of its own trajectory.
            case "usage.added" if data["purpose"] != "subagent":
                self._add_request(event, message="", extra={"purpose": data["purpose"]})

    def _add_step(self, event: Json, **fields: Any) -> Step:
        step = Step(step_id=len(self.steps) + 1, timestamp=event["time"], **fields)
        self.steps.append(step)
        return step

    def _add_request(self, event: Json, **fields: Any) -> Step:
        return self._add_step(
            event,
            source="agent",
            model_name=event["data"]["model"],
            metrics=metrics(event["data"]),
            llm_call_count=1,
            **fields,
        )

    def _add_reply(self, event: Json) -> None:
        reply = event["data"]
        calls = [
            ToolCall(
                tool_call_id=call["call_id"],
                function_name=call["tool"],
                arguments=call["input"],
                extra={"malformed": call["malformed"]} if "malformed" in call else None,
            )
            for call in reply.get("tool_calls", [])
        ]
        step = self._add_request(
            event,
            message=reply["text"],
            reasoning_content=reply.get("thinking"),
            tool_calls=calls or None,
            extra={"stop_reason": reply["stop_reason"]},
        )
        for call in calls:
            self._step_of_call[call.tool_call_id] = step

    def _add_result(self, finished: Json) -> None:
        call_id = finished["call_id"]
        result = ObservationResult(
            source_call_id=call_id,
            content=self._content(finished["content"], finished.get("images", [])),
            extra={k: finished[k] for k in ("status", "exit_code") if k in finished},
        )
        subagent = self._subagent_of_call.get(call_id)
        if subagent:
            reference = SubagentTrajectoryRef(
                trajectory_id=subagent, session_id=subagent
            )
            result.subagent_trajectory_ref = [reference]
        step = self._step_of_call[call_id]
        step.observation = step.observation or Observation(results=[])
        step.observation.results.append(result)

    def _add_compaction(self, event: Json) -> None:
        data = event["data"]
        extra = {key: data[key] for key in ("trigger", "tokens_before", "tokens_after")}
        if not data.get("summary"):
            message = "Cleared old tool output."
            self._add_step(event, source="system", message=message, extra=extra)
            return
        summary = f"{data['summary']}\n\n{data.get('reminder', '')}".strip()
        extra["context_management"] = {"type": "compaction", "boundary": "replace"}
        self._add_step(
            event,
            source="system",
            message="Replaced the older messages with a summary.",
            observation=Observation(results=[ObservationResult(content=summary)]),
            extra=extra,
        )

    def _content(self, text: str, images: list[Json]) -> str | list[ContentPart]:
        parts = [self._save(image) for image in images if image["blob"] in self._blobs]
        if not parts:
            return text
        return [ContentPart(type="text", text=text), *parts]

    def _save(self, image: Json) -> ContentPart:
        content = self._blobs[image["blob"]]
        extension = image["media_type"].removeprefix("image/")
        source = ImageSource(
            media_type=image["media_type"],
            path=f"images/{hashlib.sha256(content).hexdigest()}.{extension}",
        )
        (self._folder / "images").mkdir(exist_ok=True)
        (self._folder / source.path).write_bytes(content)
        return ContentPart(type="image", source=source)
