#!py
"""Stops state runs while the adapter is missing. Salt alone would log that, and run them without its data."""

from salt import loader


def run():
    if not any("pillarline" in source for source in __opts__.get("ext_pillar") or []):
        return {"_errors": ["pillarline is not listed under ext_pillar, so its pillar is missing"]}
    if "pillarline" in (__opts__.get("exclude_ext_pillar") or []):
        return {"_errors": ["pillarline is listed under exclude_ext_pillar, so its pillar is missing"]}
    if "pillarline" not in loader.pillars(__opts__, __salt__):
        return {"_errors": ["The pillarline adapter is not installed, so its pillar is missing"]}
    return {}
