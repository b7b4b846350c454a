"""The store of the Sandbox and the simulation."""
