"""Stand-ins for the objects that only a running server can make. They print what is said to them."""

import inspect
import json
import os
import uuid
from collections import defaultdict
from types import SimpleNamespace

import endstone
from endstone.level import Dimension
from endstone.util import Vector


def emit(to, text):
    os.write(1, json.dumps([to, text]).encode() + b"\n")


def like(real, **members):
    """The adapter names these members in strings, which no type checker sees."""
    assert all(inspect.isdatadescriptor(getattr(real, name)) for name in members)
    return SimpleNamespace(**members)


class Sender:
    def __init__(self, name, permissions=None):
        self.name, self.permissions = name, permissions  # None is an operator

    def has_permission(self, name):
        return name in server.operator_permissions if self.permissions is None else name in self.permissions

    def send_message(self, text):
        emit(self.name, text)

    send_error_message = info = warning = error = send_message


class Player(Sender):
    __class__ = endstone.Player
    type = "minecraft:player"

    def __init__(self, name, ping, permissions):
        super().__init__(name, permissions)
        self.ping, self.dimension = ping, server.level.dimensions[0]
        self.unique_id = uuid.uuid5(uuid.NAMESPACE_OID, ascii(name))


class Level:
    def __init__(self):
        self.dimensions = [like(Dimension, name=name, loaded_chunks=[]) for name in ["Overworld", "Nether"]]
        self.mobs, self.listings = [], 0

    @property
    def actors(self):
        self.listings += 1
        return self.mobs + server.online_players


class PluginManager:
    def __init__(self):
        self.plugins, self.handlers = [], defaultdict(list)

    def is_plugin_enabled(self, name):
        return any(plugin._get_description().name == name for plugin in self.plugins)

    def register_event(self, name, executor, priority, plugin, ignore_cancelled):
        self.handlers[name].append(executor)

    def call(self, name, **members):
        event = like(getattr(endstone.event, name), event_name=name, **members)
        for handler in self.handlers[name]:
            handler(event)


class Scheduler:
    def __init__(self):
        self.clear()

    def clear(self):
        self.task = lambda: None

    def run_task(self, plugin, task, delay=0, period=0):
        assert (delay, period) == (0, 1)
        self.task = task


class Server(Vector):
    # One of Endstone's real bound properties, so that reading it each tick costs what it should.
    current_mspt = Vector.x
    name, version, minecraft_version = "Endstone", endstone.__version__, endstone.__minecraft_version__
    online_mode, service_manager = True, None

    def __init__(self):
        super().__init__()
        self.command_sender = self.logger = Sender("Server")
        self.level, self.scheduler, self.plugin_manager = Level(), Scheduler(), PluginManager()
        self.online_players, self.operator_permissions = [], set()

    def get_player(self, unique_id):
        return next((player for player in self.online_players if player.unique_id == unique_id), None)


server = Server()
