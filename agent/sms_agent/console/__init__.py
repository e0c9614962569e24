"""The review console: a web page over the verdict and feedback topics, with no store of its own."""
