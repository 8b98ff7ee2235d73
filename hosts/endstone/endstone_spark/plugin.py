"""Passes ticks and commands to the probe, and the recorder's replies back."""

import json
from functools import partial
from time import perf_counter
from typing import Any
from uuid import UUID

from endstone.command import Command, CommandSender
from endstone.plugin import Plugin

from . import facts
from .probe import Probe
from .world import World

PERMISSION = "endstone.command.spark"
COMMAND_PERMISSIONS = [
    f"spark.{name}" for name in ["profiler", "spikes", "tps", "health", "tickmonitor", "ping", "activity"]
]
# Replies that do not fit in this part of a tick wait for the next one.
REPLY_SECONDS = 0.0003


class SparkPlugin(Plugin):
    # Any, because Endstone's stubs give each of these the type None.
    api_version: Any = "0.11"
    prefix: Any = "Spark"
    authors: Any = ["tickwise"]
    soft_depend: Any = ["papi"]
    commands: Any = {
        "spark": {
            "description": "Find where the server's time and memory go",
            "usages": [
                "/spark",
                "/spark (help|spikes|tps|cpu|health|healthreport|ht|tickmonitor|tickmonitoring|ping"
                "|activity|activitylog|log)<command: SparkCommand> [flags: message]",
                "/spark (profiler|sampler)<command: SparkProfiler>"
                " (start|stop|upload|info|cancel|open|trust-viewer|help)[action: SparkProfilerAction]"
                " [flags: message]",
            ],
            "permissions": [PERMISSION],
        }
    }
    permissions: Any = {
        PERMISSION: {"description": "Allows /spark", "default": "op"},
        **{
            name: {"description": f"Allows /{name.replace('.', ' ')}", "default": "op"}
            for name in COMMAND_PERMISSIONS
        },
    }

    def __init__(self) -> None:
        super().__init__()
        self._probe: Probe | None = None
        self._failure = "The plugin is not enabled."
        self._placeholders: dict[str, str] = {}

    def on_enable(self) -> None:
        try:
            probe = Probe(self.data_folder)
            probe.attach()
        except OSError as error:
            self._failure = f"The profiler could not start: {error}."
            self.logger.error(self._failure)
            return
        self._probe, self._world = probe, World(self, probe)
        self._serves_placeholders = self._register_placeholders()
        take_news = partial(self._take_news, probe)
        self._tick = probe.builtin("tick", self.server, "current_mspt", self._world.changes, take_news)
        self.server.scheduler.run_task(self, self._tick, delay=0, period=1)

    def on_disable(self) -> None:
        probe, self._probe = self._probe, None
        if probe:
            probe.detach()
            self._tick()  # takes out any hooks in Python's allocator
            del self._tick

    def on_command(self, sender: CommandSender, command: Command, args: list[str]) -> bool:
        description = facts.describe_sender(sender, COMMAND_PERMISSIONS)
        if not self._probe:
            sender.send_error_message(self._failure)
        elif not self._probe.send({"type": "command", "text": " ".join(args), "sender": description}):
            sender.send_error_message("The recorder is restarting, or the command is too long. Try again.")
        return True

    def _register_placeholders(self) -> bool:
        if not self.server.plugin_manager.is_plugin_enabled("papi"):
            return False
        try:
            from .placeholders import register
        except ImportError as error:
            self.logger.warning(f"Placeholders need endstone-papi 0.2 or later: {error}")
            return False
        return register(self, self._placeholders)

    def _take_news(self, probe: Probe, text: bytes | None) -> None:
        self._world.apply_changes()
        deadline = perf_counter() + REPLY_SECONDS
        while text:
            self._take(probe, json.loads(text))
            text = probe.receive() if perf_counter() < deadline else None

    def _take(self, probe: Probe, message: dict[str, Any]) -> None:
        match message:
            case {"type": "say"}:
                self._say(message["text"], message["to"], message["broadcast"])
            case {"type": "want", "what": "players"}:
                probe.send(facts.describe_players(self.server))
            case {"type": "want", "what": "world"}:
                probe.send(self._world.describe())
            case {"type": "want", "what": "server"}:
                probe.send(facts.describe_server(self.server))
                if self._serves_placeholders:
                    probe.send({"type": "placeholders"})
            case {"type": "placeholders"}:
                self._placeholders.clear()
                self._placeholders.update(message["values"])

    def _say(self, text: str, to: str, is_broadcast: bool) -> None:
        server = self.server
        sender = server.get_player(UUID(to)) if to else None
        # A link whose player has left goes to the console, so that it is not lost.
        if is_broadcast or not sender:
            server.command_sender.send_message(text)
        # Not Server.broadcast: chat bridges relay its event to public channels.
        for player in server.online_players if is_broadcast else [sender] if sender else []:
            if player is sender or player.has_permission(PERMISSION):
                player.send_message(text)
