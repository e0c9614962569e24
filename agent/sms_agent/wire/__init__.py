"""What records hold: inbound messages in each format, decisions and labels."""
