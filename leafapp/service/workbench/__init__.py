"""Training on a page. The visitor's browser owns their work, and the server only computes.

`shelf` is the document that the browser keeps, and `edits` the only way in which it changes. `contents` says what a set
trains on. `bench` holds what the server has computed for one visitor, all of which it may forget at any time.
"""
