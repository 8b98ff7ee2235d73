"""{spark:...} for endstone-papi. Import this only when that plugin is present."""

from collections.abc import Mapping

from endstone import OfflinePlayer
from endstone.plugin import Plugin
from endstone_papi import PlaceholderAPI, PlaceholderExpansion

from .facts import description_of


class SparkExpansion(PlaceholderExpansion):
    def __init__(self, version: str, values: Mapping[str, str]) -> None:
        super().__init__()
        self._version, self._values = version, values

    @property
    def identifier(self) -> str:
        return "spark"

    @property
    def author(self) -> str:
        return "tickwise"

    @property
    def version(self) -> str:
        return self._version

    def on_request(self, player: OfflinePlayer | None, params: str) -> str | None:
        return self._values.get(params.lower())


def register(plugin: Plugin, values: Mapping[str, str]) -> bool:
    """papi drops the expansion by itself when either plugin is disabled."""
    service = PlaceholderAPI.load(plugin.server.service_manager)
    expansion = SparkExpansion(description_of(plugin).version, values)
    return service is not None and service.register_expansion(plugin, expansion)
