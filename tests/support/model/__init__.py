"""What the language means, in Python's integers and fractions.

It follows the language's manual and shares nothing with the engine, so that the two can check each other.
"""
