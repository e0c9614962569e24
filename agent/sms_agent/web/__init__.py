"""What the console and the HTTP check share: where they listen, and whom they answer."""
