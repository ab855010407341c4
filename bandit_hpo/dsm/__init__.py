"""Demand-side management: tariffs that track a target, water-heater fleets, and settlement."""
