"""`sms-agent demo`: a real agent on a broker of its own, with traffic to watch."""
