"""Each job, written once. Python, the command line, HTTP and the pages only parse, call and show."""
