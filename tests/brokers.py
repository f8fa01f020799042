"""The Kafka cluster that is built into the client, on loopback, steered through its C API."""

import ctypes
from ctypes import c_char_p, c_int64, c_size_t, c_void_p

import confluent_kafka

_library = ctypes.CDLL(confluent_kafka.cimpl.__file__)


def _call(name, *arguments, returns=ctypes.c_int):
    function = getattr(_library, f"rd_kafka_{name}")
    function.restype = returns
    return function(*arguments)


class Cluster:
    def __enter__(self):
        settings = c_void_p(_call("conf_new", returns=c_void_p))
        _call("conf_set", settings, b"log_level", b"0", None, c_size_t(0))
        self._owner = c_void_p(_call("new", 0, settings, None, c_size_t(0), returns=c_void_p))
        self._mock = c_void_p(_call("mock_cluster_new", self._owner, 1, returns=c_void_p))
        self.servers = _call("mock_cluster_bootstraps", self._mock, returns=c_char_p).decode()
        assert self.servers.startswith("127.0.0.1:")
        self._producer = self._new_producer()
        self._partitions, self._sent = {}, 0
        return self

    def _new_producer(self, more=()):
        settings = {"bootstrap.servers": self.servers, "log_level": 0, "linger.ms": 1}
        return confluent_kafka.Producer(settings | dict(more))

    def __exit__(self, *_):
        del self._producer
        _call("mock_cluster_destroy", self._mock)
        _call("destroy", self._owner)

    def create(self, topic, partitions):
        """Returns the topic's address."""
        assert _call("mock_topic_create", self._mock, topic.encode(), partitions, 1) == 0
        self._partitions[topic] = partitions
        return f"kafka://{self.servers}/{topic}"

    def delete(self, topic):
        assert _call("mock_topic_delete", self._mock, topic.encode()) == 0
        self._producer = self._new_producer()  # one that has not heard of it

    def send(self, topic, values, skew=0):
        """To the partitions in turn, each message a millisecond after the last, plus `skew`."""
        for value in values:
            partition, time = self._sent % self._partitions[topic], 1_700_000_000_000 + self._sent
            self._producer.produce(topic, value, partition=partition, timestamp=time + skew)
            self._sent += 1
        assert self._producer.flush(60) == 0

    def set_up(self, is_up):
        assert _call(f"mock_broker_set_{'up' if is_up else 'down'}", self._mock, 1) == 0

    def refuse(self, topic, code):
        _call("mock_topic_set_error", self._mock, topic.encode(), code)

    def expire(self, topic, partition, before):
        """Deletes the messages before an offset, as retention does."""
        place = (topic.encode(), partition, c_int64(before))
        assert _call("mock_partition_delete_records", self._mock, *place) == 0

    def send_in_transaction(self, topic, value):
        """The transaction's marker takes the offset after the message."""
        producer = self._new_producer({"transactional.id": "till"})
        producer.init_transactions(60)
        producer.begin_transaction()
        producer.produce(topic, value, partition=0)
        producer.commit_transaction(60)

    def fail(self, request, code, times=1):
        """The next requests of this kind get an error."""
        key, codes = (
            {"fetch": 1, "coordinator": 10}[request],
            (ctypes.c_int * times)(*[code] * times),
        )
        _call("mock_push_request_errors_array", self._mock, key, c_size_t(times), codes)

    def set_leader(self, topic, partition, has_one):
        place = (topic.encode(), partition, 1 if has_one else -1)
        assert _call("mock_partition_set_leader", self._mock, *place) == 0

    def report_no_leader(self, topic, partition, times):
        """In the next metadata only: the mock crashes on a fetch from a partition without one."""
        for _ in range(times):
            _call(
                "mock_partition_push_leader_response", self._mock, topic.encode(), partition, -1, -1
            )
