"""Connects to a Kafka topic. The client's settings may hold secrets, so no message shows them."""

from __future__ import annotations

import logging
import os
import re
import time
from pathlib import Path
from typing import Any, NamedTuple

from miner.errors import InputError, UsageError
from miner.formats.context import Context

log = logging.getLogger("miner")
_ADDRESS = re.compile(r"kafka://([\w.:,\[\]-]+)/([\w.-]+)(\?expired=skip)?", re.ASCII)
_DEFAULTS = {
    "group.id": "miner",  # the client needs one, though no group is joined
    "fetch.wait.max.ms": 200,
    "fetch.queue.backoff.ms": 10,
    "reconnect.backoff.max.ms": 2000,
}
#: The store alone holds the offsets, and none is ever passed over in silence.
_FIXED = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
    "log_level": 0,
}
_FIRST_CONTACT = 30.0  # seconds, for a load that does not follow
_REQUEST = 2.0
_REFUSALS = ("UNKNOWN_TOPIC_OR_PART", "TOPIC_AUTHORIZATION_FAILED", "TOPIC_EXCEPTION")


class Address(NamedTuple):
    servers: str
    topic: str
    skips_expired: bool

    @staticmethod
    def parse(source: str) -> Address:
        if not (parts := _ADDRESS.fullmatch(source)):
            raise UsageError(
                "a Kafka source is kafka://host:port/topic; passwords and other settings go in "
                "the file of --kafka-config"
            )
        return Address(parts[1], parts[2], bool(parts[3]))

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.topic}"


def library() -> Any:
    try:
        import confluent_kafka
    except ImportError:
        raise UsageError("kafka:// needs a client; install miner with its extra `kafka`") from None
    return confluent_kafka


def read_settings(file: str | os.PathLike[str] | None) -> dict[str, str]:
    """librdkafka's properties, a `name=value` a line."""
    try:
        text = Path(file).expanduser().read_text("utf-8-sig") if file else ""
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise UsageError(f"cannot read --kafka-config {file}: {cause}; check the file") from None
    settings = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if parts := re.fullmatch(r"([a-z][a-z0-9_]*(?:\.[a-z0-9_]+)+|debug)\s*=\s*(.*)", line):
            settings[parts[1]] = parts[2]
        elif line and not line.startswith("#"):
            raise UsageError(f"{file}, line {number}: write a setting as name=value")
    return {name: value for name, value in settings.items() if name != "debug"}


class Client:
    """A consumer that waits out an outage, and says so."""

    def __init__(self, address: Address, context: Context) -> None:
        self.address, self._context, self.kafka = address, context, library()
        self._settings = read_settings(context.kafka_config)
        self._is_down, self._has_answered = False, False
        self._refusal: str | None = None
        own = {"bootstrap.servers": address.servers, "error_cb": self._note}
        try:
            self.consumer = self.kafka.Consumer(_DEFAULTS | self._settings | _FIXED | own)
        except (self.kafka.KafkaException, ValueError, TypeError) as error:
            names = [name for name in self._settings if name in str(error)] or self._settings
            raise UsageError(
                f"Kafka's client refuses {context.kafka_config}; check {', '.join(names)}"
            ) from None

    def close(self) -> None:
        self.consumer.close()

    def _note(self, error: Any) -> None:
        codes = self.kafka.KafkaError
        if error.fatal() or error.code() == codes._AUTHENTICATION:
            self._refusal = error.name()
        elif error.code() in (codes._ALL_BROKERS_DOWN, codes._SSL) and not self._is_down:
            log.warning("%s cannot be reached (%s); waiting for it.", self.address, error.name())
            self._is_down = True

    def heard(self) -> None:
        if self._is_down:
            log.warning("%s is back.", self.address)
        self._is_down, self._has_answered = False, True

    def refused(self, cause: str) -> InputError:
        return InputError(
            f"{self.address} cannot be read ({cause}); check the topic's name, and the "
            "credentials in --kafka-config"
        )

    def consume(self, most: int, seconds: float) -> list[Any]:
        messages = self.consumer.consume(most, seconds)
        if self._refusal:
            raise self.refused(self._refusal)
        if messages:
            self.heard()
        return messages

    def describe(self) -> tuple[str | None, dict[int, tuple[int, int]]] | None:
        """The cluster's id, and each partition's first and next offset. None if asked to stop."""
        deadline = time.monotonic() + _FIRST_CONTACT
        while not self._context.stopping:
            if described := self.try_describe(known=()):
                return described
            self.consume(1, 0.1)  # hears of errors; nothing is assigned yet
            if time.monotonic() > deadline and not self._context.follow:
                raise InputError(
                    f"{self.address} does not answer; check the address and --kafka-config, or "
                    "wait for it with --follow"
                )
        return None

    def try_describe(self, known: Any) -> tuple[str | None, dict[int, tuple[int, int]]] | None:
        """As `describe`, less the `known` partitions. None if the brokers do not answer."""
        name = self.address.topic
        try:
            cluster = self.consumer.list_topics(name, timeout=_REQUEST)
            topic = cluster.topics[name]
            if topic.error and topic.error.name() in _REFUSALS and not self._has_answered:
                raise self.refused(topic.error.name())
            spans = {
                number: self.consumer.get_watermark_offsets(
                    self.kafka.TopicPartition(name, number), timeout=_REQUEST
                )
                for number in topic.partitions
                if number not in known
            }
        except self.kafka.KafkaException:
            return None
        if topic.error or None in spans.values():
            return None
        self.heard()
        return cluster.cluster_id, spans
