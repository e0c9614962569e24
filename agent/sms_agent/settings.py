"""The settings that several commands share. Importing this loads no model and no Kafka client."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sms_agent.options import SettingsError, option

if TYPE_CHECKING:
    from sms_agent.model import SpamFilter

DEFAULT_PARTITIONS = 6
DEFAULT_METRICS_PORT = 9464
LARGEST_RECORD = 64 << 20

_TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_TOKEN_URL = re.compile(r"(https://[^@/\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?")


@dataclass(frozen=True)
class Connection:
    """Connection to Kafka."""

    bootstrap_servers: str = option("", "brokers to start from, separated by commas", "HOST:PORT")
    client: Literal["auto", "librdkafka", "kafka-python"] = option(
        "auto", "the Kafka client; auto is librdkafka where the 'fast' extra is installed"
    )
    connect_timeout: float = option(8.0, "how long to wait for a broker", "SECONDS", within=(0.5, 600))
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = option(
        None, "default: SASL_SSL given a user name, SSL given a certificate file, else PLAINTEXT"
    )
    ssl_ca_file: Path | None = option(None, "CA certificates to trust (default: the system's)", "PEM")
    ssl_cert_file: Path | None = option(None, "this client's certificate, for mutual TLS", "PEM")
    ssl_key_file: Path | None = option(None, "its key (default: in the certificate's file)", "PEM")
    ssl_key_password: str | None = option(None, "the key's password", secret=True)
    ssl_key_password_file: Path | None = option(
        None, "holds the key's password; or set SMS_AGENT_SSL_KEY_PASSWORD", "FILE"
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] = option(
        "PLAIN", "how to log in"
    )
    sasl_username: str | None = option(None, "the user to log in as; with OAUTHBEARER, the client id", "NAME")
    sasl_password: str | None = option(None, "the user's password, or the client secret", secret=True)
    sasl_password_file: Path | None = option(
        None, "holds the user's password; or set SMS_AGENT_SASL_PASSWORD", "FILE"
    )
    oauth_token_url: str | None = option(None, "where OAUTHBEARER gets its tokens", "URL")
    oauth_scope: str | None = option(None, "the scope to ask for", "SCOPE")
    oauth_extension: tuple[str, ...] = option(
        (), "a SASL extension, such as logicalCluster; can be repeated", "NAME=VALUE", separator=","
    )
    oauth_ca_file: Path | None = option(None, "CA certificates to trust for the token URL", "PEM")
    aws_region: str | None = option(None, "the cluster's region, for AWS_MSK_IAM", "REGION")
    client_property: tuple[str, ...] = option(
        (),
        "any other property of the client, for all roles or with the prefix 'consumer.' or 'producer.'; "
        "repeat it, or separate with semicolons",
        "NAME=VALUE",
        separator=";",
    )

    def __post_init__(self) -> None:
        if re.search(r"(?i)https?://", self.bootstrap_servers):
            raise SettingsError("--bootstrap-servers takes HOST:PORT, with no http:// before it")
        if (self.sasl_mechanism == "AWS_MSK_IAM") != bool(self.aws_region):
            raise SettingsError("--sasl-mechanism AWS_MSK_IAM and --aws-region go together")
        if (self.sasl_mechanism == "OAUTHBEARER") != bool(self.oauth_token_url):
            raise SettingsError("--sasl-mechanism OAUTHBEARER and --oauth-token-url go together")
        if self.oauth_token_url and not self.sasl_username:
            raise SettingsError("OAUTHBEARER needs the client id, as --sasl-username")
        if self.oauth_token_url and not _TOKEN_URL.fullmatch(self.oauth_token_url):
            raise SettingsError("--oauth-token-url takes https:// and a host; http:// is for localhost only")
        if not all(re.fullmatch(r"[A-Za-z]+=[ -~]+", extension) for extension in self.oauth_extension):
            raise SettingsError("--oauth-extension takes NAME=VALUE, with only letters in the name")


@dataclass(frozen=True)
class Topics:
    """Topics and group."""

    topic_prefix: str = option("sms", "topics are PREFIX.inbound, PREFIX.ham and so on", "PREFIX")
    group: str | None = option(None, "the agents' consumer group (default: PREFIX-agent)", "NAME")
    inbound_topic: tuple[str, ...] = option((), "messages to judge; can be repeated", "NAME", separator=",")
    ham_topic: str | None = option(None, "messages to deliver", "NAME")
    spam_topic: str | None = option(None, "blocked messages", "NAME")
    review_topic: str | None = option(None, "copies of unsure messages", "NAME")
    dead_letter_topic: str | None = option(None, "records that cannot be read", "NAME")
    feedback_topic: str | None = option(None, "labels to learn from", "NAME")
    traffic_topic: str | None = option(None, "where agents share counts of what they see", "NAME")
    alerts_topic: str | None = option(None, "the start and the end of each incident", "NAME")
    checked_topic: str | None = option(None, "decisions that 'serve' gave, for the record only", "NAME")

    def __post_init__(self) -> None:
        names = (*self.all, self.traffic, self.alerts, self.checked)
        for name in names:
            if not _TOPIC_NAME.fullmatch(name) or name in (".", ".."):
                raise SettingsError(
                    f"{name!r} is not a topic name: use up to 249 letters, digits, '.', '_' and '-'"
                )
        for name in names:
            if names.count(name) > 1:
                fed_back = name in self.outputs and name in (*self.inbound, self.feedback)
                harm = "the agent would read its own output" if fed_back else "their records would be mixed"
                raise SettingsError(f"topic {name} has two roles, so {harm}: give each role its own topic")

    @property
    def inbound(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.inbound_topic)) or (f"{self.topic_prefix}.inbound",)

    @property
    def ham(self) -> str:
        return self.ham_topic or f"{self.topic_prefix}.ham"

    @property
    def spam(self) -> str:
        return self.spam_topic or f"{self.topic_prefix}.spam"

    @property
    def review(self) -> str:
        return self.review_topic or f"{self.topic_prefix}.review"

    @property
    def dead_letter(self) -> str:
        return self.dead_letter_topic or f"{self.topic_prefix}.dead-letter"

    @property
    def feedback(self) -> str:
        return self.feedback_topic or f"{self.topic_prefix}.feedback"

    @property
    def traffic(self) -> str:
        """Agents can run without it, so it is not among `all`."""
        return self.traffic_topic or f"{self.topic_prefix}.traffic"

    @property
    def alerts(self) -> str:
        """Agents can run without this one too."""
        return self.alerts_topic or f"{self.topic_prefix}.alerts"

    @property
    def checked(self) -> str:
        """Only `serve` makes and writes it."""
        return self.checked_topic or f"{self.topic_prefix}.checked"

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.ham, self.spam, self.review, self.dead_letter

    @property
    def all(self) -> tuple[str, ...]:
        return *self.inbound, *self.outputs, self.feedback

    @property
    def group_id(self) -> str:
        return self.group or f"{self.topic_prefix}-agent"


@dataclass(frozen=True)
class SchemaRegistry:
    """Schema Registry, for --format avro."""

    schema_registry_url: str | None = option(None, "such as https://registry:8081", "URL")
    schema_registry_username: str | None = option(None, "the user, or the API key", "NAME")
    schema_registry_password: str | None = option(None, "the user's password", secret=True)
    schema_registry_password_file: Path | None = option(
        None, "holds the user's password; or set SMS_AGENT_SCHEMA_REGISTRY_PASSWORD", "FILE"
    )
    schema_registry_token: str | None = option(None, "a bearer token", secret=True)
    schema_registry_token_file: Path | None = option(
        None, "holds a bearer token; or set SMS_AGENT_SCHEMA_REGISTRY_TOKEN", "FILE"
    )
    schema_registry_ca_file: Path | None = option(
        None, "CA certificates to trust (default: the system's)", "PEM"
    )

    def __post_init__(self) -> None:
        if self.schema_registry_url and not re.fullmatch(r"https?://[^@\s?#]+", self.schema_registry_url):
            raise SettingsError(
                "--schema-registry-url takes http:// or https:// and a host; "
                "a user goes in --schema-registry-username"
            )


@dataclass(frozen=True)
class Layout:
    """Format of inbound records."""

    format: Literal["json", "text", "twilio", "jasmin", "avro"] = option(
        "json", "what an inbound record holds"
    )
    text_field: str | None = option(None, "dotted path to the text, such as data.body", "PATH")
    id_field: str | None = option(None, "dotted path to the message's id", "PATH")
    sender_field: str | None = option(None, "dotted path to the sender", "PATH")
    account_field: str | None = option(None, "dotted path to the sending customer's account", "PATH")
    recipient_field: str | None = option(None, "dotted path to the recipient", "PATH")
    part_field: str | None = option(None, "dotted path to a part's ref, number and of", "PATH")
    encoding: str = option("utf-8", "the encoding of records under --format text", "NAME")
    registry: SchemaRegistry = field(default_factory=SchemaRegistry)

    def __post_init__(self) -> None:
        if any("" in path.split(".") for path in self.named_paths.values()):
            raise SettingsError("a field's path is names with dots between them, such as data.body")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingsError(f"--encoding: there is no text encoding {self.encoding!r}") from None

    @property
    def named_paths(self) -> dict[str, str]:
        """By role: text, id and so on."""
        return {name[:-6]: path for name, path in vars(self).items() if name.endswith("_field") and path}


@dataclass(frozen=True)
class Scoring:
    """Model."""

    model: Path | None = option(None, "a model file, or 'starter' (the default)", "FILE")
    rules: Path | None = option(None, "what to allow, block or limit", "TOML")
    spam_threshold: float | None = option(
        None, "block from this probability up (default: the model's)", "P", within=(0, 1)
    )
    unsure_threshold: float | None = option(
        None, "copy to review from this probability up (default: the model's)", "P", within=(0, 1)
    )
    subscribers_to_block: int = option(
        3, "how many different subscribers must report a campaign to block it", "N", within=(1, 32)
    )

    def __post_init__(self) -> None:
        if 0 in (self.spam_threshold, self.unsure_threshold):
            raise SettingsError("a threshold must be above 0")

    def load(self) -> SpamFilter:
        """The model, with the thresholds and the rules set on it."""
        from sms_agent.model import Rules, SpamFilter, Thresholds

        given = self.model if self.model != Path("starter") else None
        model = SpamFilter.load(given) if given else SpamFilter.starter()
        spam = model.thresholds.spam if self.spam_threshold is None else self.spam_threshold
        unsure = self.unsure_threshold
        if unsure is None:
            unsure = min(model.thresholds.unsure, spam)
        if unsure > spam:
            raise SettingsError(f"--unsure-threshold ({unsure}) is above the spam threshold ({spam})")
        model.thresholds = Thresholds(spam=spam, unsure=unsure)
        model.subscribers_to_block = self.subscribers_to_block
        if self.rules:
            model.rules = Rules.load(self.rules)
            model.rules.check_categories(model.base.category_names)
        return model


@dataclass(frozen=True)
class Delivery:
    """Delivery."""

    delivery: Literal["exactly-once", "at-least-once"] = option(
        "exactly-once", "at-least-once is for brokers without transactions"
    )
    instance_id: str | None = option(
        None, "a name that is this process's alone and outlives restarts, for static membership", "NAME"
    )
    session_timeout: float = option(
        10.0, "how long a silent agent keeps its partitions", "SECONDS", within=(1, 1800)
    )
    # A broker looks for expired transactions every 10 s, so 4 s keeps a takeover within 15 s.
    transaction_timeout: float = option(
        4.0, "how long a batch may take to commit before it is tried again", "SECONDS", within=(1, 900)
    )
    max_record_bytes: int | None = option(
        None,
        "the largest record to write (default: what the topics allow)",
        "N",
        within=(4096, LARGEST_RECORD),
    )

    def __post_init__(self) -> None:
        if self.instance_id is not None and not _TOPIC_NAME.fullmatch(self.instance_id):
            raise SettingsError("--instance-id takes up to 249 letters, digits, '.', '_' and '-'")

    @property
    def transactional(self) -> bool:
        return self.delivery == "exactly-once"


@dataclass(frozen=True)
class LocalState:
    """Local state."""

    state_dir: Path | None = option(None, "a folder for one agent's snapshots, for quick restarts", "DIR")


@dataclass(frozen=True)
class Logging:
    """Logs."""

    log_level: Literal["debug", "info", "warning", "error"] = option("info", "the least that is logged")
    log_format: Literal["text", "json"] = option("text", "json writes one object a line")


@dataclass(frozen=True)
class Running:
    """Running."""

    metrics_host: str = option("127.0.0.1", "where to serve /metrics, /healthz and /readyz", "ADDRESS")
    metrics_port: int | None = option(
        None, f"default: {DEFAULT_METRICS_PORT}, or any free port if that is taken", "N", within=(0, 65535)
    )
    partitions: int = option(
        DEFAULT_PARTITIONS, "for each topic that has to be created", "N", within=(1, 10_000)
    )
    batch_size: int = option(10_000, "the most records in one transaction", "N", within=(1, 100_000))
    observe: bool = option(
        True, "count the messages that pass as this site's usual traffic, and notice incidents"
    )
    shadow: bool = option(False, "deliver everything, and mark what would be blocked")
    candidate: Path | None = option(
        None, "a second model, to compare with on a sample of the traffic", "FILE"
    )
    candidate_examples: Path = option(
        Path("disagreements.jsonl"), "gets texts on which the two disagree", "FILE"
    )
    part_timeout: float = option(
        2.0, "how long a part waits for the rest of its message", "SECONDS", within=(0, 60)
    )
    snapshot_interval: float = option(60.0, "the least time between snapshots", "SECONDS", within=(0, 86_400))
    stall_timeout: float = option(
        60.0, "exit after this long without progress; /healthz fails at half", "SECONDS", within=(6, 86_400)
    )


@dataclass(frozen=True)
class AgentSettings:
    connection: Connection
    topics: Topics
    layout: Layout
    scoring: Scoring
    state: LocalState
    delivery: Delivery
    running: Running
