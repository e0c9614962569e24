from tests.chaos.storm import Storm


def test_three_agents_under_faults_lose_and_double_nothing(connection, is_apache_kafka):
    storm = Storm(connection, seed=1, faults=6, messages=12_000, evicts=is_apache_kafka)
    findings = storm.run()
    assert findings.clean, findings
    assert (findings.messages, storm.leaks) == (12_000, [])
    assert findings.summaries
