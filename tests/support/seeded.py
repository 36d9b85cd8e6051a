"""Hypothesis settings under which a property test is quick and the same in every run."""

from hypothesis import HealthCheck, settings

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
