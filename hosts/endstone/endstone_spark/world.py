"""Counts entities and chunks from events.

Listing them takes one long call, and the list cannot be walked over several ticks: Endstone frees an
actor under its Python object.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import TypeVar

from endstone import Player, Server
from endstone.actor import Actor
from endstone.event import (
    ActorRemoveEvent,
    ActorSpawnEvent,
    ChunkLoadEvent,
    ChunkUnloadEvent,
    EventPriority,
    event_handler,
)
from endstone.plugin import Plugin

# One large table would hold up a tick each time it grew.
SHARDS = 61

Handler = TypeVar("Handler")
watch: Callable[[Handler], Handler] = event_handler(priority=EventPriority.MONITOR, ignore_cancelled=True)


class Tally:
    """How many things there are of each kind. Adding or removing a thing twice changes nothing."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self._kinds: dict[tuple[str, str], tuple[str, str]] = {}
        self._shards: list[dict[Hashable, tuple[str, str]]] = [{} for _ in range(SHARDS)]

    def add(self, thing: Hashable, dimension: str, name: str = "") -> None:
        self.remove(thing)
        kind = self._kinds.setdefault((dimension, name), (dimension, name))  # one copy for all its things
        self._shards[hash(thing) % SHARDS][thing] = kind
        self.counts[kind] += 1

    def remove(self, thing: Hashable) -> None:
        kind = self._shards[hash(thing) % SHARDS].pop(thing, None)
        if kind:
            self.counts[kind] -= 1


class World:
    def __init__(self, plugin: Plugin) -> None:
        self._server: Server = plugin.server
        self._recount()
        plugin.register_events(self)

    def _recount(self) -> None:
        self._actors, self._chunks, self._has_had_players = Tally(), Tally(), False
        for actor in self._server.level.actors:
            if not isinstance(actor, Player):  # for whom there are no such events
                self._add_actor(actor)
        for dimension in self._server.level.dimensions:
            name = dimension.name
            for chunk in dimension.loaded_chunks:
                self._chunks.add((name, chunk.x, chunk.z), name)

    def _add_actor(self, actor: Actor) -> None:
        self._actors.add(actor.runtime_id, actor.dimension.name, actor.type)

    @watch
    def _on_spawn(self, event: ActorSpawnEvent) -> None:
        self._add_actor(event.actor)

    @watch
    def _on_remove(self, event: ActorRemoveEvent) -> None:
        self._actors.remove(event.actor.runtime_id)

    @watch
    def _on_load(self, event: ChunkLoadEvent) -> None:
        chunk, name = event.chunk, event.dimension.name
        self._chunks.add((name, chunk.x, chunk.z), name)

    @watch
    def _on_unload(self, event: ChunkUnloadEvent) -> None:
        self._chunks.remove((event.dimension.name, event.chunk.x, event.chunk.z))

    def describe(self) -> dict[str, object]:
        players = Counter(
            (player.dimension.name, "minecraft:player") for player in self._server.online_players
        )
        # A missed event would stay in the counts for good, so they start afresh when nobody can feel it.
        if self._has_had_players and not players:
            self._recount()
        self._has_had_players = bool(players)
        entities: dict[str, dict[str, int]] = defaultdict(dict)
        for (dimension, kind), count in (self._actors.counts + players).items():
            entities[dimension][kind] = count
        dimensions = [
            {"name": name, "loaded_chunks": self._chunks.counts[name, ""], "entities": entities[name]}
            for name in (dimension.name for dimension in self._server.level.dimensions)
        ]
        return {"type": "world", "dimensions": dimensions}
