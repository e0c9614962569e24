"""The agent: record formats, the decide-and-commit loop, and the follower of feedback."""
