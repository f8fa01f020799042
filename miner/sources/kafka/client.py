"""Connects to a Kafka topic. The client's settings may hold secrets, so no message shows them."""

from __future__ import annotations

import logging
import os
import re
import time
from collections.abc import Container
from contextlib import suppress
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
#: Errors that no waiting mends. The client itself tries again after any other.
_PERMANENT = {
    "TOPIC_AUTHORIZATION_FAILED", "CLUSTER_AUTHORIZATION_FAILED", "SASL_AUTHENTICATION_FAILED",
    "_AUTHENTICATION", "TOPIC_EXCEPTION", "UNSUPPORTED_VERSION", "UNSUPPORTED_COMPRESSION_TYPE",
    "_UNSUPPORTED_FEATURE", "_NOT_IMPLEMENTED", "_BAD_COMPRESSION", "_BAD_MSG", "INVALID_MSG",
    "MSG_SIZE_TOO_LARGE",
}  # fmt: skip
_MISSING = "UNKNOWN_TOPIC_OR_PART"
_ASTRAY = {"_AUTO_OFFSET_RESET", "OFFSET_OUT_OF_RANGE", "_UNKNOWN_PARTITION", _MISSING}
#: By partition, its first and its next offset.
Spans = dict[int, tuple[int, int]]


class AstrayError(Exception):
    """The topic may no longer have the offsets that are being read; describe it again."""


class _NoAnswerError(Exception):
    """Says what keeps the topic from being read for now."""


class Layout(NamedTuple):
    cluster: str | None
    spans: Spans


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

    def made_anew(self, sign: str) -> InputError:
        return InputError(
            f"{self} {sign}, so it was made anew; add --again once to read it from its start"
        )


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
    """A consumer that waits out whatever may pass, and says so."""

    def __init__(self, address: Address, context: Context) -> None:
        self.address, self._context, self._kafka = address, context, library()
        self._is_down, self._has_answered = False, False
        self._refusal: str | None = None
        self._told: set[str] = set()
        given = read_settings(context.kafka_config)
        settings = _DEFAULTS | given | _FIXED | {"bootstrap.servers": address.servers}
        try:
            self.consumer = self._kafka.Consumer(settings | {"error_cb": self._note})
        except (self._kafka.KafkaException, ValueError, TypeError) as error:
            names = [name for name in given if name in str(error)] or given
            raise UsageError(
                f"Kafka's client refuses {context.kafka_config}; check {', '.join(names)}"
            ) from None

    def close(self) -> None:
        self.consumer.close()

    def handle(self, *place: int) -> Any:
        """A partition, and optionally an offset in it."""
        return self._kafka.TopicPartition(self.address.topic, *place)

    def _note(self, error: Any) -> None:
        if error.fatal() or error.name() == "_AUTHENTICATION":
            self._refusal = error.name()
        elif error.name() in ("_ALL_BROKERS_DOWN", "_SSL") and not self._is_down:
            log.warning("%s cannot be reached (%s); waiting for it.", self.address, error.name())
            self._is_down = True

    def _heard(self) -> None:
        if self._is_down:
            log.warning("%s is back.", self.address)
        self._is_down, self._has_answered = False, True

    def _tell(self, trouble: str) -> None:
        if trouble not in self._told and not self._is_down:
            log.warning("%s %s; waiting for it.", self.address, trouble)
            self._told.add(trouble)

    def _refused(self, cause: str) -> InputError:
        return InputError(
            f"{self.address} cannot be read ({cause}); check the topic's name, and the "
            "credentials in --kafka-config"
        )

    def _poll(self, most: int, seconds: float) -> list[Any]:
        messages = self.consumer.consume(most, seconds)
        if self._refusal:
            raise self._refused(self._refusal)
        return messages

    def consume(self, most: int, seconds: float) -> list[Any]:
        messages = self._poll(most, seconds)
        if self._is_down:
            raise AstrayError  # anything may have become of the topic when it is back
        return messages

    def judge(self, error: Any, partition: int | None) -> None:
        """Raises unless reading can go on after an error that came in place of a message."""
        name = error.name()
        if error.fatal() or name in _PERMANENT:
            raise self._refused(name)
        if name in _ASTRAY:
            raise AstrayError
        if "GROUP" not in name and "COORDINATOR" not in name:  # no group is used
            where = "" if partition is None or partition < 0 else f" in partition {partition}"
            self._tell(f"has an error{where} ({name})")

    def describe(self) -> Layout | None:
        """Waits for an answer from every partition. None if asked to stop."""
        deadline = time.monotonic() + _FIRST_CONTACT
        while not self._context.stopping:
            try:
                cluster, leaders = self._ask_leaders()
                return Layout(cluster, self._ask_spans(leaders, known=()))
            except _NoAnswerError as trouble:
                self._poll(1, 0.1)  # hears of errors; nothing is assigned yet
                is_awaited = self._has_answered and _MISSING not in str(trouble)
                if time.monotonic() > deadline and not (self._context.follow or is_awaited):
                    raise InputError(
                        f"{self.address} {trouble}; check the address and --kafka-config, or "
                        "wait for it with --follow"
                    ) from None
                self._tell(str(trouble))
        return None

    def look(self, known: Container[int]) -> Spans:
        """The partitions that are new. Names any that is out of reach."""
        try:
            return self._ask_spans(self._ask_leaders()[1], known)
        except _NoAnswerError as trouble:
            if _MISSING in str(trouble):
                raise AstrayError from None
            self._tell(str(trouble))
            return {}

    def _no_answer(self, error: Any) -> Exception:
        name = error.name()
        if name in _PERMANENT or (name == _MISSING and not self._has_answered):
            return self._refused(name)
        return _NoAnswerError(f"{'is gone' if name == _MISSING else 'does not answer'} ({name})")

    def _ask_leaders(self) -> tuple[str | None, dict[int, int]]:
        """The cluster's id, and the broker that leads each partition."""
        try:
            cluster = self.consumer.list_topics(self.address.topic, timeout=_REQUEST)
        except self._kafka.KafkaException as error:
            raise self._no_answer(error.args[0]) from None
        if (topic := cluster.topics[self.address.topic]).error:
            raise self._no_answer(topic.error)
        leaders = {number: partition.leader for number, partition in topic.partitions.items()}
        if lacking := [str(n) for n, leader in sorted(leaders.items()) if leader < 0]:
            raise _NoAnswerError(f"has no leader for partition {', '.join(lacking)}")
        return cluster.cluster_id, leaders

    def _ask_spans(self, leaders: dict[int, int], known: Container[int]) -> Spans:
        """Of the `known` partitions, one of each leader is asked, just to hear from that."""
        for number in {leader: n for n, leader in leaders.items() if n in known}.values():
            self._ask_span(number)
        spans = {number: self._ask_span(number) for number in leaders if number not in known}
        self._heard()
        self._told.clear()
        return spans

    def _ask_span(self, number: int) -> tuple[int, int]:
        with suppress(self._kafka.KafkaException):
            if span := self.consumer.get_watermark_offsets(self.handle(number), timeout=_REQUEST):
                return span
        raise _NoAnswerError(f"does not answer for partition {number}")
