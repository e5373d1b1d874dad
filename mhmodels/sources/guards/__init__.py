"""The signs of a faulty extract that refuse a load unless the operator allows them."""
