"""The starter model's recipe and its model-written corpus."""
