"""The app that runs a model in a phone's browser, with no signal."""
