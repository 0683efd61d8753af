"""What a finder returns."""

from leafapp.segmentation.leaf import Leaf

Found = Leaf
