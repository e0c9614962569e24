"""What the program needs of Kafka. Each client has an adapter that fills in the abstract methods."""

import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Self

from sms_agent.errors import SmsFilterError
from sms_agent.settings import Delivery

if TYPE_CHECKING:
    from sms_agent.bus.member import Member

Headers = Sequence[tuple[str, bytes | None]]

DEFAULT_RECORD_BYTES = 1_000_000  # just under a broker's default limit
_BATCH_BYTES = 4 << 20
_RECORDS_A_STEP = 64


class BusError(SmsFilterError):
    """Kafka refused something. Unless it is an `Interrupted`, trying again will not help."""


class Interrupted(BusError):
    """A failure that may pass. Close what raised it, and open another."""


class MissingTopic(Interrupted):
    """It may yet be made, or be so new that this broker has not heard of it."""


class Partition(NamedTuple):
    topic: str
    number: int


Offsets = Mapping[Partition, int]


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    timestamp: int  # in milliseconds; -1 if it has none
    key: bytes | None
    value: bytes | None
    headers: Headers


class Batch(ABC):
    """The records of one poll. Iterate for `Record`s, or take a column, which costs far less a record."""

    positions: Offsets
    """Where to read on from, in each partition that moved. Transaction markers move it with no record."""

    expired: Offsets = MappingProxyType({})
    """How many offsets those positions pass over because they were deleted before the group read them."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, row: int) -> Record: ...

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))

    @abstractmethod
    def take(self, rows: Sequence[int]) -> Self:
        """Only these records, with the same positions."""

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self:
        """Its records and then theirs, with its own positions."""

    @abstractmethod
    def topics(self) -> list[str]: ...

    @abstractmethod
    def partitions(self) -> list[int]: ...

    @abstractmethod
    def offsets(self) -> list[int]: ...

    @abstractmethod
    def timestamps(self) -> list[int]: ...

    @abstractmethod
    def stamped_by_broker(self) -> list[bool]:
        """Whether each timestamp is the time of arrival, and not what a producer's clock said."""

    @abstractmethod
    def keys(self) -> list[bytes | None]: ...

    @abstractmethod
    def values(self) -> list[bytes | None]: ...

    @abstractmethod
    def headers(self) -> list[Headers | None]: ...


def filled[T](
    records: list[T], more: Callable[[int], list[T]], size: Callable[[list[T]], int], limit: int
) -> list[T]:
    """Adds what has arrived, in steps, until there are `limit` records or a batch's worth of unpacked bytes."""
    room = _BATCH_BYTES - size(records)
    while records and room > 0 and len(records) < limit:
        wanted = min(_RECORDS_A_STEP, limit - len(records))
        records += (step := more(wanted))
        room -= size(step)
        if len(step) < wanted:
            break
    return records


@dataclass(frozen=True)
class Outgoing:
    """Records for one topic, in columns. Those with the same key stay in order."""

    topic: str
    values: Sequence[bytes | None]
    keys: Sequence[bytes | None] | None = None
    headers: Sequence[Headers | None] | None = None


@dataclass(frozen=True)
class TopicInfo:
    id: str  # changes if the topic is deleted and made again; empty on brokers without topic ids
    partitions: tuple[Partition, ...]
    replicas: int = field(default=0, compare=False)  # of the partition that has fewest
    leaderless: frozenset[Partition] = field(default=frozenset(), compare=False)

    @property
    def led(self) -> list[Partition]:
        return [partition for partition in self.partitions if partition not in self.leaderless]


class Committed(NamedTuple):
    """A group's place in a partition. All but the offset is kept in the commit's metadata."""

    offset: int
    note: str
    topic_id: str = ""  # of the topic that the offset is in; empty if another program committed it
    expired: int = 0  # offsets that have ever been deleted before the group read them

    @classmethod
    def of(cls, offset: int, metadata: str | None) -> Self:
        if ours := re.fullmatch(r"(?s)(.*)\ntopic=(\S*) expired=(\d+)", metadata or ""):
            return cls(offset, ours[1], ours[2], int(ours[3]))
        return cls(offset, metadata or "")

    @property
    def metadata(self) -> str:
        return f"{self.note}\ntopic={self.topic_id} expired={self.expired}"


@dataclass(frozen=True)
class MemberInfo:
    name: str
    host: str
    partitions: tuple[Partition, ...]


@dataclass(frozen=True)
class Membership:
    """What it takes to join a group. `name` is unique to the process, and is its transactional id."""

    group: str
    name: str
    topics: Sequence[str]
    delivery: Delivery = field(default_factory=Delivery)
    record_bytes: int = DEFAULT_RECORD_BYTES

    @classmethod
    def of(cls, group: str, topics: Sequence[str], delivery: Delivery, record_bytes: int) -> Self:
        """Named after the group, so that one prefixed ACL covers every member's transactional id."""
        return cls(
            group, f"{group}-{delivery.instance_id or secrets.token_hex(6)}", topics, delivery, record_bytes
        )

    @property
    def poll_interval(self) -> float:
        """How long a member that is alive but stuck keeps its partitions."""
        return max(60.0, self.delivery.session_timeout, 2 * self.delivery.transaction_timeout)

    @property
    def writing(self) -> Writing:
        if self.delivery.transactional:
            return Writing(self.name, self.delivery.transaction_timeout, self.record_bytes)
        return Writing(record_bytes=self.record_bytes)


@dataclass(frozen=True)
class Writing:
    """How an adapter is to set up a producer."""

    transactional_id: str | None = None
    timeout: float = 20.0
    record_bytes: int = DEFAULT_RECORD_BYTES


class Closing(ABC):
    @abstractmethod
    def close(self) -> None:
        """Let go of the connections, within a deadline and without raising."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Writer(Closing):
    """A producer. With a transactional id, all that is written between flushes is atomic."""

    @abstractmethod
    def write(self, outgoing: Outgoing) -> None:
        """Queue records. Waits while too many are unsent, so memory is bounded."""

    @abstractmethod
    def flush(self) -> None:
        """Return once the broker has every record, or raise. `close` does not flush."""

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, headers: Headers | None = None
    ) -> None:
        self.write(Outgoing(topic, [value], [key], [headers]))


class Poller(Closing):
    """Reads committed records."""

    @abstractmethod
    def poll(self, limit: int, timeout: float) -> Batch:
        """Wait up to `timeout` seconds for one record, then take what else has arrived: see `filled`."""


class Client(Closing):
    """One Kafka client library, connected to one cluster. Every call has a deadline."""

    name: str

    @abstractmethod
    def describe(self, topics: Sequence[str]) -> dict[str, TopicInfo]:
        """Those of the topics that exist."""

    @abstractmethod
    def brokers(self) -> int:
        """How many are up."""

    @abstractmethod
    def create(self, topic: str, partitions: int, config: Mapping[str, str], replicas: int = -1) -> None:
        """Make a topic, unless it exists. -1 stands for the brokers' default."""

    @abstractmethod
    def configure(self, topic: str, name: str, value: str) -> None:
        """Change one setting of a topic."""

    @abstractmethod
    def topic_config(self, topic: str) -> dict[str, str]:
        """Empty if this user may not see it."""

    @abstractmethod
    def first_offsets(self, partitions: Sequence[Partition]) -> dict[Partition, int]: ...

    @abstractmethod
    def end_offsets(self, partitions: Sequence[Partition], stable: bool = False) -> dict[Partition, int]:
        """The high watermarks; with `stable`, where the first open transaction starts."""

    @abstractmethod
    def offsets_at(self, partitions: Sequence[Partition], milliseconds: int) -> dict[Partition, int]:
        """Of the first record stamped then or later; -1 where there is none."""

    @abstractmethod
    def committed(self, group: str, partitions: Sequence[Partition]) -> dict[Partition, Committed]: ...

    @abstractmethod
    def members(self, group: str) -> list[MemberInfo]: ...

    @abstractmethod
    def writer(self, transactional_id: str | None = None) -> Writer:
        """A transactional id fences every earlier writer that had it, and settles its transaction."""

    @abstractmethod
    def poller(self, start: Offsets, strict: bool) -> Poller:
        """Read outside any group. If an offset is gone: `Interrupted` if strict, else the oldest record."""

    @abstractmethod
    def join(self, membership: Membership) -> Member:
        """Also settles whatever transaction an earlier member of the same name left open."""
