"""Runs custom modules, ext_pillars and `#!py` files. The other end is in src/compile/python."""
