#!py
"""Gives every minion the guard, in any environment and whatever the master's Jinja settings."""


def run():
    return {__env__: {"*": ["pillarline_guard"]}}
