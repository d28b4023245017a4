"""The schedule of the periodic work that removes expired and deleted data."""

INTERVAL_SECONDS = 3_600.0
# On Kafka the first run is delayed, so that it does not compete with a start or a rebalance.
INITIAL_DELAY_SECONDS = 300.0
