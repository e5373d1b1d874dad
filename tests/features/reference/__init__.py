"""The cohort, the label and every feature, in slow and plain Python: keep what was known before the week, then count.

It follows each feature's name and description, and shares no code with the product.
"""
