"""The adapter for librdkafka, through confluent-kafka: the fast client."""
