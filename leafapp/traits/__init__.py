"""What people read of a leaf: its size, shape and colour, and the statistics that compare them.

Unlike `leafapp.features`, nothing here feeds a classifier, so all of it may be improved.
"""
