"""The HTML report: the words, the curves, their charts and the page."""
