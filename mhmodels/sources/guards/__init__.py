"""The signs of a faulty extract that refuse a load unless the operator allows them."""

FEW_ROWS = 5  # this many can be true corrections, however small the table
